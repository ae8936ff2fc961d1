#pragma once

#include "collector/pool.h"

namespace penrose::collector {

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

}  // namespace penrose::collector
