#pragma once

#include "fleet/simulation/result.h"

namespace penrose::simulation {

// Says that the figures are simulated, and from what. Every form of a result has it.
std::string NoteOn(const SimulationResult& result);

// The note, and a line for each main figure.
std::string ResultToText(const SimulationResult& result);

}  // namespace penrose::simulation
