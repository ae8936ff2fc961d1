#pragma once

#include "common/base/json.h"

// For the terminal, with at most `top` rows of each table.
namespace penrose::cli {

std::string ReportToText(const Json& report, size_t top);
std::string ComparisonToText(const Json& comparison, size_t top);

}  // namespace penrose::cli
