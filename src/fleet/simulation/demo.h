#pragma once

#include <functional>

#include "fleet/roles/collector/results.h"
#include "fleet/simulation/demo_plan.h"

namespace penrose::simulation {

struct DemoOutcome {
  // Of the last period.
  collector::Archive archive;
  // The slots, over all periods, that were compared with the sums made in the clear.
  int64_t slots_compared = 0;
  // In the last period: the false reports that the servers refused, and those that they counted.
  int64_t rejected = 0;
  int64_t false_reports_counted = 0;
};

// Takes each GPU's report through a LoopbackFleet. Fails if a decrypted sum differs in any slot
// from the one made in the clear by more than noise and rounding explain, unless a false report has
// been counted. `on_report` is called from several threads, once for each report.
DemoOutcome RunDemo(const DemoPlan& plan, const std::function<void()>& on_report);

// The outcome as the collector shows it, with a note which says that it is a demonstration.
collector::Results DemoResults(const DemoPlan& plan, const DemoOutcome& outcome);

}  // namespace penrose::simulation
