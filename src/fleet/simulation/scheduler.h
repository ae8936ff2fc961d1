#pragma once

#include "fleet/simulation/scenario.h"
#include "fleet/simulation/split_mix.h"

namespace penrose::simulation {

struct Job {
  uint64_t id = 0;
  size_t application = 0;
  int64_t start_ns = 0;
  int64_t end_ns = 0;
};

// The part of a job that falls into one period.
struct JobInterval {
  Job job;
  int64_t from_ns = 0;
  int64_t to_ns = 0;
};

// What a group of GPUs ran in one period, and what became of its reports.
struct GroupActivity {
  // An index into the scenario's models.
  size_t model = 0;
  int64_t gpus = 0;
  std::vector<JobInterval> intervals;
  // The interval that the reports describe, drawn in proportion to its length. Empty if idle.
  std::optional<JobInterval> reported;
  // The length of all intervals that the reports account for.
  int64_t active_ns = 0;
  // Reports that reached the aggregator at least once.
  int64_t delivered = 0;
  // Requests that were sent, retries included, and those of them that were not lost.
  int64_t requests = 0;
  int64_t arrivals = 0;
};

// Gives random jobs to the fleet, which is divided into groups of GPUs that run each job together.
// All ranks of a job are traced in the same windows, so the GPUs of a group send equal reports.
class Scheduler {
 public:
  // `scenario` must outlive it.
  explicit Scheduler(const Scenario& scenario);

  // The number of groups.
  size_t size() const { return groups_.size(); }
  // Call it for each period in turn. Different groups may be advanced in parallel.
  GroupActivity Advance(size_t group, protocol::Period period);

 private:
  struct GpuGroup {
    SplitMix64 random;
    size_t model = 0;
    int64_t gpus = 0;
    // The running job, or the next one if the group is idle.
    Job job;
  };

  Job DrawJob(SplitMix64& random, int64_t start_ns, double mean_ns) const;
  Job DrawNextJob(SplitMix64& random, int64_t free_ns) const;
  void Deliver(protocol::Period period, SplitMix64& random, GroupActivity& activity) const;

  const Scenario* scenario_;
  // The applications' cumulative weights.
  std::vector<double> popularity_;
  std::vector<GpuGroup> groups_;
};

}  // namespace penrose::simulation
