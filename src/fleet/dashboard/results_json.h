#pragma once

#include "common/base/json.h"
#include "fleet/roles/collector/results.h"

namespace penrose::dashboard {

// What `penrose export --json` prints; docs/designer/results.md lists the keys.
Json ResultsToJson(const collector::Results& results);

// Its parts.
Json TaskToJson(const protocol::Task& task);
Json PeriodsToJson(const protocol::Task& task, std::span<const protocol::Period> periods);
Json QuarantinedToJson(const std::vector<collector::Quarantined>& sums);

}  // namespace penrose::dashboard
