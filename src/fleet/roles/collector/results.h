#pragma once

#include "fleet/roles/collector/archive.h"
#include "fleet/roles/collector/pooler.h"

namespace penrose::collector {

struct Quarantined {
  protocol::Period period;
  std::string name;
  std::string gpu;
  std::string reason;
};

struct Results : Pools {
  protocol::Task task;
  std::vector<protocol::Period> periods;
  // Not part of any pool.
  std::vector<Quarantined> quarantined;
  Provenance provenance;
  // The reports that failed verification. Only a demonstration knows: no collector is told.
  std::optional<int64_t> rejected;
};

// `periods` are consecutive ones of the archive's. A carried sum counts only if they hold its whole
// bucket; otherwise its reports stay in `other`, which has their fleet parts.
Results PoolResults(const Archive& archive, const std::vector<protocol::Period>& periods);

}  // namespace penrose::collector
