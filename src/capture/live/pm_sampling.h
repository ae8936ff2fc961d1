#pragma once

#include <string>
#include <vector>

#include "capture/live/gpus.h"
#include "trace/model/event.h"

namespace penrose::live {

struct PmSamples {
  // Of about a millisecond each, and only those in which kernels ran. The caller sets their device.
  std::vector<trace::Reading> readings;
  // Why there was no sampling, and what to do about it.
  std::string problem;
};

// Samples a GPU's performance monitors for a window's length, in the helper penrose-pm-sampler.
// That keeps CUPTI's 120 MB, its crashes and its hold on the counters out of this process. It
// takes up to `timeout_ns`.
PmSamples SamplePerformanceMonitors(const Gpu& gpu, int64_t timeout_ns);

// The helper's output: a line for each sample, of its nanoseconds and then trace::Counters, with
// "-" for none; or a line that starts with "error".
PmSamples ParsePmSamples(std::string_view output);

}  // namespace penrose::live
