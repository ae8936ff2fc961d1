#pragma once

#include <functional>

#include "fleet/roles/collector/archive.h"
#include "fleet/simulation/synthetic.h"

namespace penrose::simulation {

struct DemoPlan {
  protocol::TaskParameters task;
  // GPU i runs workload i modulo their number. Workloads of one name are one application.
  std::vector<Workload> workloads;
  int64_t gpus = 0;
  // Leaves the catalog empty and runs two periods: the first discovers, the second is shown.
  bool discover = false;

  int64_t periods() const { return discover ? 2 : 1; }
};

struct DemoOutcome {
  // Of the last period.
  collector::Archive archive;
  // The slots, over all periods, that were compared with the sums made in the clear.
  int64_t slots_compared = 0;
};

// Takes each GPU's report through a LoopbackFleet. Fails if a decrypted sum differs in any slot
// from the one made in the clear by more than its noise explains. `on_report` is called from
// several threads, once for each report.
DemoOutcome RunDemo(const DemoPlan& plan, const std::function<void()>& on_report);

}  // namespace penrose::simulation
