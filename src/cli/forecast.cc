#include "cli/forecast.h"

#include "common/base/text.h"
#include "fleet/privacy/calibration.h"

namespace penrose::cli {

Json Forecast(const protocol::TaskParameters& task, std::optional<int64_t> gpus) {
  const privacy::Noise noise = privacy::Calibrate(task);
  if (!noise.is_on()) return nullptr;
  const int64_t threshold = noise.threshold;
  Json forecast = {{"sigma_reports", noise.SigmaInReports()},
                   {"count_sigma", noise.count_sigma},
                   {"threshold", threshold},
                   {"errors", Json::array()},
                   {"over_time", Json::array()}};
  const int64_t fleet = gpus.value_or(10'000);
  for (const int64_t reports : {fleet, fleet / 10, fleet / 100}) {
    if (reports < threshold) break;
    forecast["errors"].push_back(
        {{"reports", reports}, {"error", noise.ErrorAt(static_cast<double>(reports))}});
  }
  for (const int64_t days : {1, 30, 365}) {
    if (const auto guarantee = privacy::GuaranteeOver(task, days * protocol::kDaySeconds)) {
      forecast["over_time"].push_back(
          {{"days", days}, {"epsilon", guarantee->epsilon}, {"delta", guarantee->delta}});
    }
  }
  return forecast;
}

std::string DescribeForecast(const Json& forecast) {
  if (forecast.is_null()) return "";
  std::string text = fmt::format("\nA cohort appears once it has about {} reports in a period.\n",
                                 IntegerMember(forecast, "threshold"));
  for (const Json& row : forecast.at("errors")) {
    text += fmt::format("  With {}, expect each share to be within {:.2g} points (95%).\n",
                        Count(row.at("reports"), "report"), 100 * row.at("error").get<double>());
  }
  text += "For a GPU that reports in every period, the guarantee adds up:\n";
  for (const Json& row : forecast.at("over_time")) {
    text += fmt::format("  {}: epsilon {:.4g}, delta {:.4g}\n", Count(row.at("days"), "day"),
                        row.at("epsilon").get<double>(), row.at("delta").get<double>());
  }
  return text;
}

}  // namespace penrose::cli
