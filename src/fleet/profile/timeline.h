#pragma once

#include "fleet/profile/tally.h"
#include "trace/kernels/kernel_class.h"
#include "trace/kernels/precision.h"

namespace penrose::profile {

// A stretch of work on one device.
struct Interval {
  int64_t start_ns = 0;
  int64_t end_ns = 0;
  bool is_copy = false;
  trace::KernelClass kernel_class = trace::KernelClass::kOther;
  trace::Precision precision = trace::Precision::kUnknown;
};

// In nanoseconds.
struct WallTime {
  double kernels = 0;
  double copies = 0;
  double idle = 0;
};

// Tallies one device's gaps between kernels, and its wall time from the first start to the last
// end. Each instant counts once: it is shared equally by the kernels that compute in it; failing
// those it is exposed communication, then exposed copy, then idle.
//
// `intervals` are in the order of their starts. The idle time is only returned, for TallyIdle().
WallTime TallyTimeline(std::span<const Interval> intervals, Tally& tally);
void TallyIdle(double nanoseconds, Tally& tally);

// Tallies a kernel whose start is unknown as if it had run alone.
void TallyAlone(const Interval& kernel, Tally& tally);

}  // namespace penrose::profile
