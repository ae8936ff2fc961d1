#pragma once

#include "base/json.h"

namespace penrose::analysis {

// A few sentences on a report: what costs the most time first, then what kind of run it is.
std::vector<std::string> WriteFindings(const Json& report);

// A member that is a number, or 0 if it or its object is null.
double NumberIn(const Json& object, const char* key);

}  // namespace penrose::analysis
