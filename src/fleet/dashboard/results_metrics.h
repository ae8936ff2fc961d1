#pragma once

#include "fleet/roles/collector/results.h"

namespace penrose::dashboard {

// The results as Prometheus gauges; docs/designer/api.md lists them. What was not measured has no
// series.
std::string ResultsToMetrics(const collector::Results& results);

}  // namespace penrose::dashboard
