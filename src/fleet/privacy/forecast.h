#pragma once

#include "common/base/json.h"
#include "fleet/protocol/task.h"

namespace penrose::privacy {

// What noise will do to a task's results, and what it protects over time.
struct Forecast {
  struct CohortError {
    int64_t reports = 0;
    // The 95% half-width of a share.
    double error = 0;
  };
  // For a GPU that reports in every period.
  struct CumulativeGuarantee {
    int64_t days = 0;
    double epsilon = 0;
    double delta = 0;
  };

  double sigma_reports = 0;
  int64_t count_sigma = 0;
  int64_t threshold = 0;
  // For all, a tenth and a hundredth of the fleet, as far as those reach the threshold.
  std::vector<CohortError> errors;
  std::vector<CumulativeGuarantee> over_time;
};

// Empty for a task without noise. A fleet of unknown size is taken to have 10,000 GPUs.
std::optional<Forecast> ForecastOf(const protocol::TaskParameters& task,
                                   std::optional<int64_t> gpus);

Json ForecastToJson(const Forecast& forecast);
std::string ForecastToText(const Forecast& forecast);

}  // namespace penrose::privacy
