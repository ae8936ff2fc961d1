#pragma once

#include "agent/local_run.h"
#include "base/json.h"
#include "profile/observer.h"
#include "trace/summary.h"

namespace penrose::cli {

// `observation` is in the full layout.
Json SummariseRun(const agent::RunResult& run, const trace::Summary& totals,
                  const profile::Observation& observation);

// The same for people.
std::string DescribeRun(const Json& summary);

}  // namespace penrose::cli
