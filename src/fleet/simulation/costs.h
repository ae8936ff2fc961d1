#pragma once

#include "fleet/roles/collector/store.h"
#include "fleet/simulation/result.h"

namespace penrose::simulation {

// What the scored periods took, added up.
struct Usage {
  double gpu_ns = 0;
  double overhead_ns = 0;
  // Of reports: sent, arrived, and counted.
  int64_t requests = 0;
  int64_t arrivals = 0;
  int64_t delivered = 0;
  // The most in any period.
  int64_t stored_cohorts = 0;
  int64_t released_cohorts = 0;
  size_t release_bytes = 0;
  // Of all releases, as in schemes::Costs.
  int64_t released_blocks = 0;

  void AddRelease(const protocol::TaskParameters& task, size_t stored_sums,
                  std::span<const collector::CohortResult> results);
};

// Counts of messages, and their bytes without TLS and HTTP.
Traffic TrafficOf(const Scenario& scenario, const Usage& usage);
// Calculated: counts of operations times what each took in the benchmarks.
ServerCosts ServerCostsOf(const Scenario& scenario, const Usage& usage);

}  // namespace penrose::simulation
