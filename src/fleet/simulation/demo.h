#pragma once

#include <functional>

#include "fleet/simulation/demo_plan.h"
#include "fleet/simulation/loopback_fleet.h"

namespace penrose::simulation {

struct DemoOutcome {
  // It is still running.
  std::unique_ptr<LoopbackFleet> fleet;
  // Its collector's results of the periods that are shown. A note says that it is a demonstration.
  collector::Archive archive;
  // The slots, over all periods, that were compared with the sums made in the clear.
  int64_t slots_compared = 0;
  // In those periods: the false reports that the servers refused, and those that they counted.
  int64_t rejected = 0;
  int64_t false_reports_counted = 0;
};

// Takes each GPU's report through a LoopbackFleet. Fails if a decrypted sum differs in any slot
// from the one made in the clear by more than noise and rounding explain, unless a false report has
// been counted. `on_report` is called from several threads, once for each report.
DemoOutcome RunDemo(const DemoPlan& plan, const std::function<void()>& on_report);

collector::Results DemoResults(const DemoOutcome& outcome);

// How the collector.toml of SaveResults() begins.
constexpr std::string_view kSavedResultsHeading = "# The results of `penrose demo`";

// Writes a collector's folder without any key, for the commands that read results. It replaces an
// earlier one.
void SaveResults(const DemoOutcome& outcome, const Path& folder);

}  // namespace penrose::simulation
