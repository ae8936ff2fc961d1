#include "fleet/roles/agent/pm_scheduler.h"

#include "common/base/error.h"

namespace penrose::agent {
namespace {

constexpr int64_t kSamplerTimeoutNs = 20 * kSecondNs;

}  // namespace

void PmScheduler::Adjust(live::GpuState& state) const {
  const Turn& turn = turns_.at(state.reading.device);
  const std::string problem = state.is_mig ? "it does not work under MIG" : turn.problem;
  for (size_t i = 0; i < trace::kCounterNames.size(); ++i) {
    const std::string name(trace::kCounterNames.at(i));
    if (problem.empty()) {
      state.reading.counters.at(i).reset();
      state.missing[name] = "PM sampling has not given it";
      if (turn.was_measured.at(i)) state.missing.erase(name);
    } else if (state.missing.contains(name)) {
      state.missing[name] = "PM sampling: " + problem;
    }
  }
}

void PmScheduler::Collect(std::optional<int64_t> sole_process, UsageTracker& tracker) {
  Turn& turn = turns_.at(running_gpu_);
  live::PmSamples samples;
  try {
    samples = running_.get();
  } catch (const Error& error) {
    samples.problem = error.what();
  }
  turn.problem = samples.problem;
  if (sole_process != running_process_) return;
  for (trace::Reading& reading : samples.readings) {
    // They stand for the time until the next turn.
    reading.duration_ns *= spacing_ns_ / live::kWindowNs;
    for (size_t i = 0; i < reading.counters.size(); ++i)
      turn.was_measured.at(i) = turn.was_measured.at(i) || reading.counters.at(i);
  }
  tracker.AddReadings(running_gpu_, running_process_, samples.readings);
}

void PmScheduler::Advance(size_t gpu, std::optional<int64_t> sole_process, UsageTracker& tracker) {
  if (running_.valid() && running_gpu_ == gpu &&
      running_.wait_for(std::chrono::seconds(0)) == std::future_status::ready) {
    Collect(sole_process, tracker);
    // The next GPU comes before this one's next turn.
    return;
  }
  Turn& turn = turns_.at(gpu);
  if (running_.valid() || !sole_process || MonotonicNs() < turn.due_ns) return;
  turn.due_ns = MonotonicNs() + spacing_ns_;
  running_gpu_ = gpu;
  running_process_ = *sole_process;
  running_ = std::async(std::launch::async, live::SamplePerformanceMonitors, gpus_.at(gpu),
                        kSamplerTimeoutNs);
}

}  // namespace penrose::agent
