#pragma once

#include "common/base/json.h"
#include "fleet/profile/layout.h"

namespace penrose::cli {

// Each histogram with its bins, shares and slots.
Json ProfileToJson(const profile::Layout& layout, const profile::Profile& slots);

// A few lines for each of agent::DescribeProcess()'s objects.
std::string DescribeProcesses(const Json& processes);

}  // namespace penrose::cli
