#pragma once

#include "common/db/connect.h"
#include "fleet/privacy/release_plan.h"

namespace penrose::aggregator {

// Where an aggregator keeps its state, for how long, and how much of it.
struct Storage {
  db::Location database;
  Path release_mark;
  // Delays each change of the open period by so long.
  int64_t grace_seconds = 0;
  // How long a release is kept after its period closes.
  int64_t release_seconds = 30 * protocol::kDaySeconds;
  // How long a discovered fingerprint is kept after the last period whose release named it.
  int64_t discovery_seconds = 90 * protocol::kDaySeconds;
  // The most cohorts that one period releases under their own name.
  int64_t max_cohorts = privacy::kUsualMaxCohorts;
  int64_t max_discovered = 100'000;
};

}  // namespace penrose::aggregator
