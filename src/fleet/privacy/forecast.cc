#include "fleet/privacy/forecast.h"

#include "common/base/text.h"
#include "fleet/privacy/calibration.h"
#include "present/table.h"

namespace penrose::privacy {

std::optional<Forecast> ForecastOf(const protocol::TaskParameters& task,
                                   std::optional<int64_t> gpus) {
  const Noise noise = Calibrate(task);
  if (!noise.is_on()) return std::nullopt;
  Forecast forecast{noise.SigmaInReports(), noise.count_sigma, noise.threshold};
  const int64_t fleet = gpus.value_or(10'000);
  for (const int64_t reports : {fleet, fleet / 10, fleet / 100}) {
    if (reports >= noise.threshold)
      forecast.errors.push_back({reports, noise.ErrorAt(static_cast<double>(reports))});
  }
  for (const int64_t days : {1, 30, 365}) {
    if (const auto guarantee = GuaranteeOver(task, days * protocol::kDaySeconds))
      forecast.over_time.push_back({days, guarantee->epsilon, guarantee->delta});
  }
  return forecast;
}

Json ForecastToJson(const Forecast& forecast) {
  const auto errors = present::Table<Forecast::CohortError>()
                          .Add("reports", "", &Forecast::CohortError::reports)
                          .Add("error", "", &Forecast::CohortError::error);
  const auto over_time = present::Table<Forecast::CumulativeGuarantee>()
                             .Add("days", "", &Forecast::CumulativeGuarantee::days)
                             .Add("epsilon", "", &Forecast::CumulativeGuarantee::epsilon)
                             .Add("delta", "", &Forecast::CumulativeGuarantee::delta);
  return present::Table<Forecast>()
      .Add("sigma_reports", "", &Forecast::sigma_reports)
      .Add("count_sigma", "", &Forecast::count_sigma)
      .Add("threshold", "", &Forecast::threshold)
      .Nest("errors", &Forecast::errors, errors)
      .Nest("over_time", &Forecast::over_time, over_time)
      .ToJson(forecast);
}

std::string ForecastToText(const Forecast& forecast) {
  std::string text = fmt::format("A cohort appears once it has about {} reports in a period.\n",
                                 forecast.threshold);
  for (const auto& [reports, error] : forecast.errors) {
    text += fmt::format("  With {}, expect each share to be within {:.2g} points (95%).\n",
                        Count(reports, "report"), 100 * error);
  }
  text += "For a GPU that reports in every period, the guarantee adds up:\n";
  for (const auto& [days, epsilon, delta] : forecast.over_time)
    text += fmt::format("  {}: epsilon {:.4g}, delta {:.4g}\n", Count(days, "day"), epsilon, delta);
  return text;
}

}  // namespace penrose::privacy
