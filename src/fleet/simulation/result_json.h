#pragma once

#include "common/base/json.h"
#include "fleet/simulation/result.h"

namespace penrose::simulation {

// What `penrose simulate --json` prints.
Json ResultToJson(const SimulationResult& result);

// One self-contained page, which plots that JSON.
std::string ResultToPage(const SimulationResult& result);

// Embedded from web/ at build time.
std::string_view SimulationBody();
std::string_view SimulationScript();

}  // namespace penrose::simulation
