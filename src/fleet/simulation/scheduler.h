#pragma once

#include "fleet/simulation/applications.h"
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
  // The GPUs were replaced at this time, and the reports know nothing from before it.
  std::optional<int64_t> replaced_ns;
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
  Scheduler(const Scenario& scenario, const Applications& applications);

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

  Job DrawRunningJob(SplitMix64& random, int64_t now_ns) const;
  Job DrawNextJob(SplitMix64& random, int64_t free_ns, std::optional<size_t> last) const;
  void Deliver(protocol::Period period, SplitMix64& random, GroupActivity& activity) const;

  const Scenario* scenario_;
  // The applications' cumulative shares of all jobs and of all GPU time, and their jobs' mean
  // lengths.
  std::vector<double> by_number_;
  std::vector<double> by_time_;
  std::vector<double> mean_ns_;
  std::vector<GpuGroup> groups_;
};

}  // namespace penrose::simulation
