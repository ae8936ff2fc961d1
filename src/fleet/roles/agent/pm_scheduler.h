#pragma once

#include <future>

#include "capture/live/pm_sampling.h"
#include "fleet/roles/agent/usage_tracker.h"

namespace penrose::agent {

// Takes the GPUs in turn for PM sampling, in the background, each about once in `spacing_ns`.
class PmScheduler {
 public:
  PmScheduler(std::vector<live::Gpu> gpus, int64_t spacing_ns)
      : gpus_(std::move(gpus)), turns_(gpus_.size()), spacing_ns_(spacing_ns) {}

  // Unless it has failed on this GPU, PM sampling replaces GPM's coarser counters.
  void Adjust(live::GpuState& state) const;

  // Call after each reading. Samples count only if one process had the GPU before and after them.
  void Advance(size_t gpu, std::optional<int64_t> sole_process, UsageTracker& tracker);

 private:
  struct Turn {
    int64_t due_ns = 0;
    std::string problem;
    std::array<bool, trace::kCounterNames.size()> was_measured{};
  };

  void Collect(std::optional<int64_t> sole_process, UsageTracker& tracker);

  std::vector<live::Gpu> gpus_;
  std::vector<Turn> turns_;
  int64_t spacing_ns_;
  std::future<live::PmSamples> running_;
  size_t running_gpu_ = 0;
  int64_t running_process_ = 0;
};

}  // namespace penrose::agent
