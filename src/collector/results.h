#pragma once

#include "collector/store.h"

namespace penrose::collector {

// Released sums, pooled over periods or cohorts.
struct Pool {
  std::string name;
  std::string gpu;
  int64_t reports = 0;
  double gpu_hours = 0;
  // In the layout's order, like the shares: the plain sums of the reports' slots.
  profile::Profile sums;
  // Each histogram's add up to 1, or are all 0 if nothing measured it. Cohorts count by their
  // GPU-hours, and the reports within one equally.
  std::vector<double> shares;
  // The 95% half-width that noise adds to each share: zero, for a task without noise.
  std::vector<double> errors;
  // By histogram: reports left out of it because fewer than k in their cohort measured it.
  std::map<std::string, int64_t> withheld;

  // The number of reports that `histogram` is made of.
  int64_t MeasuredBy(const profile::Histogram& histogram) const;
};

struct Quarantined {
  protocol::Period period;
  std::string name;
  std::string gpu;
  std::string reason;
};

struct Results {
  protocol::Task task;
  std::vector<protocol::Period> periods;
  // One for each name and GPU model, most GPU-hours first.
  std::vector<Pool> applications;
  Pool fleet;
  // Not part of any pool.
  std::vector<Quarantined> quarantined;
  // Whether the workloads were made up. Every output says so if they were.
  bool synthetic = false;
  // What a reader must know of where the results come from, if anything.
  std::string note;
};

Results PoolResults(const protocol::Task& task, Store& store,
                    const std::vector<protocol::Period>& periods);

// A pool's wall time by class, over all precisions, in the layout's order.
std::vector<std::pair<std::string, double>> TimeByClass(const profile::Layout& layout,
                                                        const Pool& pool);

}  // namespace penrose::collector
