#pragma once

#include "fleet/privacy/calibration.h"

// Choices that suit a fleet's size.
namespace penrose::privacy {

// The full layout if a cohort of so many reports then has an error of at most two points.
const profile::Layout& LayoutFor(protocol::TaskParameters task, double reports);

// For an application on a tenth of the fleet.
inline const profile::Layout& LayoutForFleet(const protocol::TaskParameters& task, int64_t gpus) {
  return LayoutFor(task, static_cast<double>(gpus) / 10);
}

// A day's guarantee spread over periods of 6 hours or of 1 hour, if an application on a hundredth
// of the GPUs then still has such an error in each. Otherwise `daily` itself.
protocol::TaskParameters WithShortestPeriod(const protocol::TaskParameters& daily, int64_t gpus);

}  // namespace penrose::privacy
