#pragma once

#include "fleet/roles/collector/archive.h"
#include "fleet/roles/collector/pool.h"

namespace penrose::collector {

// The GPU model of a pool over all models.
constexpr std::string_view kAllGpus = "all";

struct Quarantined {
  protocol::Period period;
  std::string name;
  std::string gpu;
  std::string reason;
};

struct Results {
  protocol::Task task;
  std::vector<protocol::Period> periods;
  // Each list has the most GPU-hours first. One pool for each name and GPU model; for each name;
  // and for each model.
  std::vector<Pool> applications;
  std::vector<Pool> by_name;
  std::vector<Pool> by_gpu;
  Pool fleet;
  // Not part of any pool.
  std::vector<Quarantined> quarantined;
  // Whether the workloads were made up. Every output says so if they were.
  bool synthetic = false;
  // What a reader must know of where the results come from, if anything.
  std::string note;
};

// `periods` ascend.
Results PoolResults(const Archive& archive, const std::vector<protocol::Period>& periods);

}  // namespace penrose::collector
