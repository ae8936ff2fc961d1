#pragma once

#include "common/base/json.h"
#include "fleet/roles/collector/results.h"

namespace penrose::dashboard {

// What `penrose export --json` prints; docs/designer/results.md lists the keys.
Json ResultsToJson(const collector::Results& results);

// Its parts. A pool's figures come without its histograms.
Json TaskToJson(const protocol::Task& task);
Json PeriodsToJson(const protocol::Task& task, std::span<const protocol::Period> periods);
Json FiguresToJson(const collector::Pool& pool, const profile::Layout& layout);
Json QuarantinedToJson(std::span<const collector::Quarantined> sums);

// The protections in force, in a sentence or two, which every view of results shows.
std::string DescribePrivacy(const protocol::Task& task);

}  // namespace penrose::dashboard
