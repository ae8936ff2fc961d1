#pragma once

#include "analyze/report/report.h"

namespace penrose::analyze {

// A few sentences on a report: what costs the most time first, then what kind of run it is.
std::vector<Finding> FindingsOf(const Report& report);

}  // namespace penrose::analyze
