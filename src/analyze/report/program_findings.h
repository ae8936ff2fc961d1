#pragma once

#include "analyze/report/report.h"

// Findings in the program's own terms. A sentence is empty if there is nothing to say.
namespace penrose::analyze {

// It starts with a space, as it follows the sentence on idle time.
std::string IdleInOperators(const Report& report);
Finding LargestOperators(const Report& report);
Finding MostToGain(const Report& report);
std::string WhatThePathShows(const Report& report);
std::string WhatHoldsMemory(const Report& report);

}  // namespace penrose::analyze
