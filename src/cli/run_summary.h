#pragma once

#include "common/base/json.h"
#include "fleet/profile/observer.h"
#include "fleet/roles/agent/local_run.h"
#include "trace/model/summary.h"

namespace penrose::cli {

// `observation` is in the full layout.
Json SummariseRun(const agent::RunResult& run, const trace::Summary& totals,
                  const profile::Observation& observation);

// The same for people.
std::string DescribeRun(const Json& summary);

}  // namespace penrose::cli
