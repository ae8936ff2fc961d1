#pragma once

#include "capture/live/budget.h"
#include "fleet/profile/gpu_model.h"
#include "fleet/protocol/task.h"

namespace penrose::simulation {

// A fleet to simulate. docs/operator/simulation.md describes the model.
struct Scenario {
  protocol::TaskParameters task;
  live::Budget budget;
  uint64_t seed = 1;
  int64_t gpus = 100'000;
  // The fleet has about equally many GPUs of each.
  std::vector<profile::GpuModel> models;
  int64_t applications = 2000;
  // Application i is started in proportion to 1 / i^zipf; 0 is uniform.
  double zipf = 0;
  // The share of its original's kernels that a variation keeps.
  double likeness = 0.5;
  // The share of its time for which a GPU has a job.
  double load = 0.1;
  int64_t mean_job_seconds = int64_t{4} * 3600;
  // Each original's jobs, and its variations', are longer or shorter than that by up to this
  // factor.
  double job_spread = 1;
  // The chance that a GPU's next job is of the same application as its last.
  double affinity = 0;
  // The share of GPUs that are replaced in a day.
  double churn = 0.02;
  // The share of requests, and of answers, that are lost.
  double loss = 0.01;
  // The number of periods whose results are compared with the truth.
  int64_t periods = 1;
  // Leaves the catalog empty, and runs one more period first.
  bool discover = false;
  // Takes every report through a LoopbackFleet.
  bool encrypt = false;

  int64_t period_ns() const { return task.period_seconds * kSecondNs; }
  int64_t reporting_periods() const { return periods + (discover ? 1 : 0); }
  // A realistic date, because the window schedule depends on the wall clock. The periods that are
  // compared with the truth start with a longest bucket.
  protocol::Period first_scored_period() const {
    return protocol::kLadder.back().FirstOf(1'500'000'000 / task.period_seconds);
  }
  protocol::Period first_period() const { return first_scored_period() - (discover ? 1 : 0); }
};

}  // namespace penrose::simulation
