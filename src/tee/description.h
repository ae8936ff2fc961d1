#pragma once

#include "common/base/json.h"
#include "tee/workload.h"

namespace penrose::tee {

// How a run reads in JSON, measured or predicted.

// `span`, `kernels` and `copies`: ON over OFF, or null where OFF has none.
Json SlowdownOf(const Totals& off, const Totals& on);
Json DescribeTotals(const Totals& totals);
Json DescribeRun(const Workload& workload);

}  // namespace penrose::tee
