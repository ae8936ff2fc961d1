#pragma once

#include "privacy/calibration.h"

// Choices that suit a fleet's size.
namespace penrose::privacy {

// The full layout if a cohort of so many reports then has an error of at most two points.
const profile::Layout& LayoutFor(protocol::TaskParameters task, double reports);

// A day's guarantee spread over periods of 6 hours or of 1 hour, if an application on a hundredth
// of the GPUs then still has such an error in each. Otherwise `daily` itself.
protocol::TaskParameters WithShortestPeriod(const protocol::TaskParameters& daily, int64_t gpus);

}  // namespace penrose::privacy
