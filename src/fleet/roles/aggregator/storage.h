#pragma once

#include "common/db/connect.h"
#include "fleet/privacy/threshold.h"

namespace penrose::aggregator {

// Where an aggregator keeps its state, for how long, and how much of it.
struct Storage {
  db::Location database;
  Path release_mark;
  // For so long after its end, a period still takes reports, and the next one none.
  int64_t grace_seconds = 0;
  // From a period's close.
  int64_t release_seconds = 30 * protocol::kDaySeconds;
  // Of a discovered application's fingerprint, from the last period in which a report matched it.
  int64_t discovery_seconds = 90 * protocol::kDaySeconds;
  // That are released under their own name in one period.
  int64_t max_cohorts = privacy::kUsualMaxCohorts;
  int64_t max_discovered = 100'000;
};

}  // namespace penrose::aggregator
