#include "fleet/profile/speed.h"

#include <algorithm>
#include <cmath>

namespace penrose::profile {
namespace {

constexpr double kColumnsPerDecade = 5;
constexpr double kFirstDecade = 0.6;

}  // namespace

double RateAt(double column) { return std::pow(10, kFirstDecade + (column / kColumnsPerDecade)); }

void TallySpeed(double launches_per_s, int64_t driver_version, Tally& tally) {
  const double place = std::clamp((std::log10(launches_per_s) - kFirstDecade) * kColumnsPerDecade,
                                  0.0, double{kSpeedColumns - 1});
  const auto below = static_cast<int64_t>(place);
  const double above = place - static_cast<double>(below);
  const int64_t row =
      std::ranges::upper_bound(kDrivers, driver_version, {}, &DriverRange::first_version) -
      kDrivers.begin() - 1;
  tally.Add(Measure::kSpeed, below, 1 - above, row);
  tally.Add(Measure::kSpeed, below + 1, above, row);
}

}  // namespace penrose::profile
