#pragma once

#include <memory>

#include "fleet/privacy/calibration.h"
#include "fleet/profile/figures.h"

namespace penrose::collector {

// What one released sum adds to one histogram of a pool.
struct Contribution {
  std::span<const int64_t> bins;
  // If all of the cohort's reports measured the histogram: their noised number.
  std::optional<int64_t> total;
  double weight = 1;
  // The weight comes from a noised sum too.
  double weight_variance = 0;
};

// Pools one histogram of several released sums, and works out how far noise can have moved each
// share. Shares add up to 1 and are not clipped, so a small one may be negative.
//
// The sum of a histogram's noised bins is a poor total, because its noise grows with their number.
// If every report measured the histogram, the count of reports is a better one, and the difference
// is spread over all bins equally. The count is used only if the bins fall short of it by no more
// than noise explains, both in the one sum and in the pool as a whole.
class ShareEstimator {
 public:
  ShareEstimator(const privacy::Noise& noise, const profile::Histogram& histogram,
                 std::vector<profile::Figure> figures);

  void Add(const Contribution& part);

  // How many reports measured it; 0 if noise alone could account for them.
  int64_t MeasuredBy() const;
  // The value of the figure with this index, and its 95% half-width. Both are 0 if unmeasured.
  std::pair<double, double> Share(size_t figure) const;

 private:
  struct Sums {
    double weighted = 0;
    // With r for the figure's value in reports, these are the sums over cohorts of
    // Var(weight) * r * r, and of Var(weight) * r * total.
    double by_square = 0;
    double by_total = 0;
  };

  struct Totals {
    std::vector<Sums> figures;
    double reports = 0;
    double weighted_total = 0;
    double total_by_square = 0;
    // Sums of squared weights, over cohorts whose total was known and over the rest.
    double known_total_weights = 0;
    double summed_total_weights = 0;
  };

  void AddTo(Totals& totals, const Contribution& part, double in_bins, bool uses_count) const;
  // `shortfall` is the count of reports minus the total of the bins, added over `sums` sums.
  bool IsWithinNoise(double shortfall, double sums) const;
  const Totals& ChosenTotals() const;

  double slot_variance_;
  double count_variance_;
  double bins_;
  const profile::Histogram* histogram_;
  // Shared by the copies, of which there is one for each pool.
  std::shared_ptr<const std::vector<profile::Figure>> figures_;
  Totals by_counts_;
  // The fallback, which never uses a count as a total.
  Totals by_bins_;
  double sums_with_count_ = 0;
  double shortfall_ = 0;
};

}  // namespace penrose::collector
