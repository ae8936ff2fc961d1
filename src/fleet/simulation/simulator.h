#pragma once

#include <functional>

#include "fleet/simulation/program.h"
#include "fleet/simulation/result.h"

namespace penrose::simulation {

// Runs the fleet on `programs` and their variations, or without any on the demo's synthetic ones.
// Unless it encrypts, the same input gives the same result. `on_report` is called from several
// threads, once for each GPU and period.
SimulationResult Simulate(const Scenario& scenario, std::vector<Program> programs,
                          const std::function<void()>& on_report);

}  // namespace penrose::simulation
