#pragma once

#include "fleet/roles/collector/results.h"

namespace penrose::cli {

// A line for each application, and what kind of task they come from.
void PrintResults(const collector::Results& results);

}  // namespace penrose::cli
