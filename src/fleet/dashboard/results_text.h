#pragma once

#include "fleet/roles/collector/results.h"

namespace penrose::dashboard {

// A line for each application and for the fleet, and what kind of task they come from.
std::string ResultsToText(const collector::Results& results);

// The protections in force, in a sentence or two, which every view of results shows.
std::string DescribePrivacy(const protocol::Task& task);

// Warnings: why there are no results, if there are none, and which sums were left out.
std::vector<std::string> DescribeGaps(const collector::Archive& archive,
                                      const collector::Results& results);

}  // namespace penrose::dashboard
