#pragma once

#include <functional>

#include "fleet/profile/observer.h"
#include "fleet/protocol/task.h"
#include "fleet/simulation/variation.h"

namespace penrose::simulation {

// Replays a recorded program in a loop, as one simulated job runs it.
//
// One iteration of the loop is divided into equal segments, each at most as long as a tracing
// window. A window is simulated as the segment in which it starts. Windows that fall into the same
// segment are replayed once, so a whole day of them costs no more than one iteration.
class Replay {
 public:
  // How a kernel differs from the recorded one.
  struct KernelChange {
    Substitute substitute;
    // If not 0, a template argument that gives it another name, as another GPU's library would.
    uint64_t tag = 0;
    // A factor on its duration. At most 1, so that kernels do not come to overlap.
    double duration_scale = 1;
    // The share of its launch shapes for which an autotuner picks another kernel.
    double retuned_share = 0;
    // Decides which shapes those are.
    uint64_t tuning_seed = 0;
  };

  // The process and device of its events.
  static constexpr int64_t kProcess = 1;

  // `changes` has an entry for each of the program's kernels. `time_scale` multiplies all times.
  // `phase`, from 0 to 1, shifts the segments by that share of their length.
  Replay(const Program& program, std::vector<KernelChange> changes, double time_scale,
         double phase);

  const Program& program() const { return *program_; }
  int64_t SegmentAt(int64_t age_ns) const { return age_ns / segment_ns_ % segments_; }
  // Calls `visit` with each event of the segment, and its start time.
  void ForEachEvent(int64_t segment,
                    const std::function<void(const Program::Event&, int64_t)>& visit) const;

  // Sends each segment's events, and then a window whose weight is the time that it stands for.
  void SendWindows(const std::map<int64_t, int64_t>& weight_ns_by_segment,
                   trace::EventSink& sink) const;
  // The profile and fingerprint of a complete trace of one iteration.
  profile::Observation ObserveOneIteration(const protocol::TaskParameters& task) const;
  // The percentage of the time in which a kernel runs, as NVML would give it.
  double Utilization() const;

 private:
  int64_t Scale(int64_t ns, double factor = 1) const;
  std::string NameOf(size_t kernel, bool is_retuned) const;
  // Two names for each kernel: its own, and that of its retuned replacement.
  std::vector<std::string> Names() const;
  void Send(const Program::Event& event, int64_t start_ns, const std::vector<std::string>& names,
            trace::EventSink& sink) const;

  const Program* program_;
  std::vector<KernelChange> changes_;
  double time_scale_;
  int64_t length_ns_;
  int64_t segments_;
  int64_t segment_ns_;
  int64_t offset_ns_;
};

}  // namespace penrose::simulation
