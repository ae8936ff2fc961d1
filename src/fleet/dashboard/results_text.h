#pragma once

#include "fleet/roles/collector/results.h"

namespace penrose::dashboard {

// A line for each application and for the fleet, and what kind of task they come from.
std::string ResultsToText(const collector::Results& results);

// As in "solver on H100", or "the whole fleet".
std::string DescribeSubject(const collector::Pool& pool);
// As in "7 periods, 2026-01-01T00:00:00Z to 2026-01-08T00:00:00Z". There is at least one.
std::string DescribeSpan(const protocol::Task& task, std::span<const protocol::Period> periods);

// The lines with which every text of results ends: the note, if any, and the protections.
std::string DescribeSource(const protocol::Task& task, const collector::Provenance& provenance);

// The protections in force, in a sentence or two, which every view of results shows.
std::string DescribePrivacy(const protocol::Task& task);

// Warnings: why there are no results, if there are none, and which sums were left out.
std::vector<std::string> DescribeGaps(const collector::Archive& archive,
                                      const collector::Results& results);

}  // namespace penrose::dashboard
