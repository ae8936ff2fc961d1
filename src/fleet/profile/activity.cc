#include "fleet/profile/activity.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace penrose::profile {

double HeldTime::Total() const {
  return std::accumulate(by_activity.begin(), by_activity.end(), 0.0);
}

void SetActivity(const Layout& layout, const HeldTime& held, double period, Profile& profile) {
  const Histogram& histogram = layout.Named("activity");
  const std::span<int64_t> bins = histogram.In(profile);
  const double units_per_time = static_cast<double>(layout.mass()) / std::max(period, held.Total());
  std::ranges::fill(bins, 0);
  // The running total is rounded, so that the bins add up to the mass.
  double time = 0;
  int64_t placed = 0;
  for (size_t kind = 0; kind < held.by_activity.size(); ++kind) {
    time += held.by_activity.at(kind);
    const int64_t units = std::llround(time * units_per_time) - placed;
    bins[std::min(kind, bins.size() - 2)] += units;
    placed += units;
  }
  bins.back() = layout.mass() - placed;
}

HeldTime HeldTimeOf(const Layout& layout, const Profile& profile) {
  const Histogram& histogram = layout.Named("activity");
  HeldTime held;
  for (size_t bin = 0; bin + 1 < histogram.size(); ++bin)
    held.by_activity.at(bin) = histogram.ToReports(histogram.In(profile)[bin]);
  return held;
}

}  // namespace penrose::profile
