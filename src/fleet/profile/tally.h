#pragma once

#include "fleet/profile/layout.h"

namespace penrose::profile {

// Divides `mass` in proportion to the weights, by largest remainders: no bin is off by a whole
// unit, and an empty bin stays empty. Does nothing if all are.
void Apportion(std::span<const double> weights, int64_t mass, std::span<int64_t> units);

// Collects weights for a layout's histograms.
class Tally {
 public:
  explicit Tally(const Layout& layout);

  // Does nothing if the layout has no histogram of `measure`. `row_value` is for one with rows.
  void Add(Measure measure, int64_t value, double weight, int64_t row_value = 0);

  void Add(const Tally& other, double factor);

  // Gives each histogram that is empty here the weights that it has in `fallback`.
  void FillEmptyFrom(const Tally& fallback);

  // Scales each histogram to its mass.
  Profile Finish() const;

 private:
  const Layout* layout_;
  std::vector<double> weights_;
};

}  // namespace penrose::profile
