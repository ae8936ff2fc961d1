#pragma once

#include "common/base/json.h"
#include "fleet/roles/collector/results.h"

namespace penrose::dashboard {

// What `penrose export --json` prints; docs/designer/results.md lists the keys. `applications` is
// left empty, since thousands would not fit into memory at once.
Json OutlineToJson(const collector::Results& results);
Json PoolToJson(const collector::Pool& pool, const profile::Layout& layout);

// The keys with which every answer starts: task, synthetic and note.
Json SourceToJson(const protocol::Task& task, const collector::Provenance& provenance);
// Null if there are no periods.
Json SpanToJson(const protocol::Task& task, std::span<const protocol::Period> periods);
Json PeriodsToJson(const protocol::Task& task, std::span<const protocol::Period> periods);
Json QuarantinedToJson(const std::vector<collector::Quarantined>& sums);

}  // namespace penrose::dashboard
