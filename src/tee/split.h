#pragma once

#include "common/base/json.h"
#include "tee/workload.h"

namespace penrose::tee {

// Longer than this, a gap is the host's own work, and a gap's growth is chance.
constexpr int64_t kLongGapNs = 1'000'000;

// For each operation, the time before it for which the device had nothing to do.
std::vector<int64_t> GapsOf(const Timeline& operations);

// Puts each instant of both spans into one part, and takes the mean of the devices. The object has
// `off_ns`, `on_ns` and `added_ns` for each part, which add up exactly. `on` has been matched.
Json SplitIntoParts(const Workload& off, const Workload& on);

}  // namespace penrose::tee
