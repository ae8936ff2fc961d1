#pragma once

#include "common/base/json.h"

namespace penrose::cli {

// A simulation's report for a terminal.
std::string DescribeSimulation(const Json& report);

}  // namespace penrose::cli
