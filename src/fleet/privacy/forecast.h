#pragma once

#include "common/base/json.h"
#include "fleet/privacy/outlook.h"

namespace penrose::privacy {

// What a fleet will show under a task's noise, and what that protects over time.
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

  FleetModel fleet;
  // On a slot of an application's time.
  double sigma_reports = 0;
  int64_t count_sigma = 0;
  int64_t threshold = 0;
  // For all, a tenth and a hundredth of a period's traced reports, as far as those reach the
  // threshold.
  std::vector<CohortError> errors;
  std::vector<CumulativeGuarantee> over_time;
  std::vector<Outlook> outlook;
  // Sentences on what would help, if little would be named.
  std::vector<std::string> advice;
};

// Empty for a task without noise.
std::optional<Forecast> ForecastOf(const protocol::TaskParameters& task, const FleetModel& fleet);

Json ForecastToJson(const Forecast& forecast);
std::string ForecastToText(const Forecast& forecast);

}  // namespace penrose::privacy
