#pragma once

#include <optional>
#include <utility>

#include "fleet/profile/layout.h"

namespace penrose::profile {

// A figure that follows from one histogram: the sum of some bins' shares, each times a factor.
struct Figure {
  std::string name;
  std::vector<std::pair<size_t, double>> factors_by_bin;

  template <typename Value>
  double Of(std::span<const Value> bins) const {
    double sum = 0;
    for (const auto& [bin, factor] : factors_by_bin) sum += factor * static_cast<double>(bins[bin]);
    return sum;
  }
};

// Kernels shorter than this take about as long as the host needs to launch one. It is an edge of
// the durations in every layout.
constexpr int64_t kShortKernelNs = 16'000;

// One report's slots as shares of their histograms. Fails if they are not in the layout.
std::vector<double> SharesOf(const Layout& layout, const Profile& slots);

// The bin in which the cumulative share reaches a half. Empty for an unmeasured histogram.
std::optional<size_t> MedianBin(std::span<const double> shares);

// These are empty for a histogram that says nothing of their subject.

// Wall time by class and stall, over all precisions.
std::vector<Figure> ClassesOf(const Histogram& histogram);
// Wall time by precision, over all classes. A mixed product counts under its narrower operand, as
// far as the layout knows that.
std::vector<Figure> PrecisionsOf(const Histogram& histogram);
// Kernel time by family, and by library.
std::vector<Figure> FamiliesOf(const Histogram& histogram);
std::vector<Figure> LibrariesOf(const Histogram& histogram);
// What can hold a program back: "idle" and "transfers" as shares of wall time, "short_launches"
// as one of launches, and the means of "dram" and "tensor", from the middles of their bins.
std::vector<Figure> PressuresOf(const Histogram& histogram);

}  // namespace penrose::profile
