#pragma once

#include "common/base/json.h"
#include "fleet/protocol/task.h"

namespace penrose::cli {

// What noise will do to a task's results, and what it protects over time. Null without noise.
Json Forecast(const protocol::TaskParameters& task, std::optional<int64_t> gpus);
std::string DescribeForecast(const Json& forecast);

}  // namespace penrose::cli
