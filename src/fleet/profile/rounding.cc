#include "fleet/profile/rounding.h"

#include <utility>

#include "common/base/error.h"

namespace penrose::profile {

// Systematic sampling: the running sum of each histogram is rounded, by one random offset for all.
Profile RoundToSteps(const Layout& layout, Profile profile, int64_t steps, Random& random) {
  if (profile.size() != layout.slots()) Fail("the profile is not in the task's layout");
  const int64_t mass = layout.mass();
  const auto offset = static_cast<int64_t>(random.Draw64() % mass);
  for (const Histogram& histogram : layout.histograms()) {
    int64_t sum = 0;
    int64_t rounded_sum = 0;
    for (int64_t& slot : histogram.In(profile)) {
      if (slot == 0) continue;
      sum += slot;
      const int64_t before =
          std::exchange(rounded_sum, ((sum * steps) + offset) / mass * mass / steps);
      slot = rounded_sum - before;
    }
  }
  return profile;
}

// A fraction f of a step has the variance f (1 - f), which is at most 1/4 and at most f.
// A slot may have been rounded down, even to zero. So it counts as two steps more than it holds, as
// in the interval of Agresti and Coull.
double RoundingVariance(int64_t steps, double reports, double amount) {
  if (steps == 0) return 0;
  const auto per_mass = static_cast<double>(steps);
  return std::min(std::max(reports, 0.0) / 4, (std::max(amount, 0.0) * per_mass) + 2) /
         (per_mass * per_mass);
}

}  // namespace penrose::profile
