#pragma once

#include "common/base/json.h"

namespace penrose::analyze {

// A few sentences on a report: what costs the most time first, then what kind of run it is.
std::vector<std::string> WriteFindings(const Json& report);

}  // namespace penrose::analyze
