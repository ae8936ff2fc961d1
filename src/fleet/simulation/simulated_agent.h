#pragma once

#include "fleet/simulation/applications.h"
#include "fleet/simulation/scheduler.h"

namespace penrose::simulation {

// A kernel, by the token of its recorded name, and the start of the first window that traced it.
struct TracedKernel {
  uint64_t token = 0;
  int64_t time_ns = 0;
};

// Traces simulated jobs and builds their reports, with the real agent's window schedule and
// tracker. Thread-safe.
class SimulatedAgent {
 public:
  // Both must outlive it.
  SimulatedAgent(const Scenario& scenario, const Applications& applications);

  const live::Sampling& sampling() const { return sampling_; }
  // Empty if its job is not traced.
  std::vector<live::WindowSchedule::Appointment> WindowsOf(const JobInterval& interval) const;
  // The time that tracing costs the job, by the costs that the budget assumes.
  double OverheadNs(const JobInterval& interval) const;

  // What each GPU of the group reports.
  profile::Observation Observe(const GroupActivity& activity) const;
  std::vector<TracedKernel> TracedKernelsOf(const JobInterval& interval, size_t model) const;

 private:
  bool IsTraced(const Job& job) const {
    return sampling_.Draws(job.id, scenario_->task.fingerprint_seed);
  }
  Replay ReplayOf(const Job& job, size_t model) const;
  profile::Observation Draft(const GroupActivity& activity) const;

  const Scenario* scenario_;
  const Applications* applications_;
  live::Sampling sampling_;
  // The report of an idle GPU, for each model.
  std::vector<profile::Observation> idle_;
};

}  // namespace penrose::simulation
