#pragma once

#include <functional>

#include "common/base/json.h"
#include "fleet/simulation/program.h"
#include "fleet/simulation/scenario.h"

namespace penrose::simulation {

// Runs the fleet on `programs` and their variations, or without any on the demo's synthetic ones,
// and returns the report that docs/operator/simulation.md describes. Unless it encrypts, the same
// input gives the same report. `on_report` is called from several threads, once for each GPU and
// period.
Json Simulate(const Scenario& scenario, std::vector<Program> programs,
              const std::function<void()>& on_report);

// One self-contained page with the report's plots.
std::string RenderSimulation(const Json& report);

// Embedded from web/ at build time.
std::string_view SimulationBody();
std::string_view SimulationScript();

}  // namespace penrose::simulation
