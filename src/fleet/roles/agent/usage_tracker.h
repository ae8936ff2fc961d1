#pragma once

#include <functional>

#include "capture/live/meter.h"
#include "capture/live/session.h"
#include "common/base/random.h"
#include "fleet/profile/observer.h"
#include "fleet/protocol/task.h"
#include "fleet/roles/agent/draft.h"

namespace penrose::agent {

// Tracks, for each GPU in the current period, which processes held it, for how long, and what they
// ran.
//
// A GPU's time goes to the processes that have a context on it, be they time-sliced, under MPS or
// on MIG instances: by their load if NVML knows it, else equally. Counters are of the whole GPU,
// so they go only to a process that has nine tenths of it.
class UsageTracker final : public trace::EventSink {
 public:
  // A process is not sampled further in a period once it has shown this many 3-grams.
  static constexpr size_t kMaxGrams = 50'000;

  struct Machine {
    std::vector<live::Gpu> gpus;
    std::function<Identity(int64_t pid)> identify;
    std::function<bool(int64_t process)> is_connected;
  };

  UsageTracker(const protocol::TaskParameters& task, Policy policy, Machine machine,
               Random& random);

  // Whether the policy lets the process be traced. Call it before the process's events.
  bool Admit(live::Process& process);
  void OnKernel(const trace::Kernel& kernel) override;
  void OnCopy(const trace::Copy& copy) override;
  void OnDevice(int64_t, std::string_view) override {}
  void OnWindow(const trace::Window& window) override;

  // Divides the time of `state.reading` among the processes on the GPU. Returns the process that
  // its counters went to, if any.
  std::optional<int64_t> Attribute(const live::GpuState& state);
  // Finer readings of a GPU, taken while `process` had it.
  void AddReadings(size_t gpu, int64_t process, std::span<const trace::Reading> readings);

  // Describes one process, drawn in proportion to its time. Empty if the GPU was not observed.
  std::optional<Draft> DraftOf(size_t gpu);
  // Goes on from a draft that an earlier run made in this period.
  void Restore(size_t gpu, Draft draft);
  void StartPeriod();

  int64_t ignored_records() const { return ignored_records_; }

 private:
  struct ProcessInfo {
    Identity identity;
    bool is_allowed = false;
    bool is_private = false;
    uint64_t job = 0;
    int64_t rank = 0;
  };
  struct ProcessUsage {
    std::unique_ptr<profile::Observer> observer;
    // An exponential variate.
    double variate = 0;
    int64_t held_ns = 0;
    bool has_kernels = false;

    // The process with the least key is reported. That picks each in proportion to its time
    // (weighted reservoir sampling: Efraimidis and Spirakis, 2006).
    double SamplingKey() const { return variate / static_cast<double>(held_ns); }
  };
  struct GpuUsage {
    std::map<int64_t, ProcessUsage> processes;
    // Takes the readings while nobody holds the GPU.
    std::unique_ptr<profile::Observer> idle;
    // Of the processes that have ended, the one with the least sampling key.
    std::optional<Draft> ended;
    double ended_key = 0;
    int64_t active_ns = 0;
    bool is_observed = false;
  };

  ProcessInfo& InfoOf(int64_t process);
  ProcessUsage& UsageOf(size_t gpu, int64_t process);
  ProcessUsage* UsageIfBelowLimit(const trace::Location& location);
  double DrawExponential();
  std::optional<std::vector<live::Holder>> HoldersOf(const live::GpuState& state);
  Draft Describe(int64_t process, const ProcessUsage& used);
  void RetireEnded(GpuUsage& usage, std::span<const live::Holder> holders);

  protocol::TaskParameters task_;
  Policy policy_;
  Machine machine_;
  Random* random_;
  std::vector<GpuUsage> gpus_;
  std::map<int64_t, ProcessInfo> info_by_process_;
  int64_t ignored_records_ = 0;
};

}  // namespace penrose::agent
