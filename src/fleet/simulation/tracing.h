#pragma once

#include "fleet/simulation/applications.h"
#include "fleet/simulation/gangs.h"

namespace penrose::simulation {

// When a window first caught a kernel, which is given by its token as recorded.
struct Catch {
  uint64_t token = 0;
  int64_t time_ns = 0;
};

// An agent's work on simulated jobs, by the agent's own sampling and ledger. Thread-safe.
class Tracing {
 public:
  // Both must outlive it.
  Tracing(const Scenario& scenario, const Applications& applications);

  const live::Sampling& sampling() const { return sampling_; }
  // Empty if its job is not traced.
  std::vector<live::WindowSchedule::Appointment> WindowsOf(const Stint& stint) const;
  // At the budget's assumed costs.
  double OverheadNs(const Stint& stint) const;

  profile::Observation Observe(const Shift& shift) const;
  std::vector<Catch> CatchesOf(const Stint& stint, size_t model) const;

 private:
  bool IsTraced(const Job& job) const {
    return sampling_.Draws(job.id, scenario_->task.fingerprint_seed);
  }
  Run RunOf(const Job& job, size_t model) const;
  profile::Observation Draft(const Shift& shift) const;

  const Scenario* scenario_;
  const Applications* applications_;
  live::Sampling sampling_;
  // By model.
  std::vector<profile::Observation> idle_;
};

}  // namespace penrose::simulation
