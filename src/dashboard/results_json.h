#pragma once

#include "base/json.h"
#include "collector/results.h"

namespace penrose::dashboard {

// What `penrose export --json` prints; docs/results.md lists the keys.
Json ResultsToJson(const collector::Results& results);

// A histogram's title, weight and bins, without figures.
Json DescribeHistogram(const profile::Histogram& histogram);

// The protections in force, in a sentence or two, which every view of results shows.
std::string DescribePrivacy(const protocol::Task& task);

}  // namespace penrose::dashboard
