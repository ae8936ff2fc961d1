#pragma once

#include "fleet/privacy/calibration.h"

namespace penrose::privacy {

// A day's guarantee spread over periods of 6 hours or of 1 hour, if an application on a hundredth
// of the GPUs then still has an error of two points or less in each. Otherwise `daily` itself, as
// always with a ladder: shorter periods would shorten its buckets, and name fewer applications.
protocol::TaskParameters WithShortestPeriod(const protocol::TaskParameters& daily, int64_t gpus);

}  // namespace penrose::privacy
