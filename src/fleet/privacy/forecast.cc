#include "fleet/privacy/forecast.h"

#include <cmath>

#include "common/base/text.h"
#include "present/table.h"

namespace penrose::privacy {
namespace {

// Advice is given if less than this share of GPU time would be known, or the fleet's error would be
// larger than this, after so many days.
constexpr double kEnoughKnown = 0.5;
constexpr double kReadableFleetError = 0.05;
constexpr int64_t kAdviceDays = 30;

std::string Named(double applications, double share) {
  return fmt::format("{:.{}f} ({:.0f}% of GPU time)", applications,
                     applications < 9.5 && share >= 0.005 ? 1 : 0, 100 * share);
}

std::vector<std::string> AdviceFor(const protocol::TaskParameters& task, const FleetModel& fleet) {
  const Outlook now = OutlookAfter(task, fleet, kAdviceDays);
  const bool is_fleet_readable = now.fleet_error.value_or(1) <= kReadableFleetError;
  if (now.known_share >= kEnoughKnown && is_fleet_readable) return {};
  std::vector<std::string> advice;
  const auto offer = [&](std::string_view change, const Outlook& then) {
    if (then.known_share_with_catalog < now.known_share + 0.05) return;
    advice.push_back(fmt::format(
        "{}: {} named after {} days.", change,
        Named(then.applications_with_catalog, then.known_share_with_catalog), kAdviceDays));
  };
  offer("List the applications with `penrose catalog add`", now);
  if (fleet.traced_share < 1) {
    FleetModel tracing_all = fleet;
    tracing_all.traced_share = 1;
    offer(
        "List them, and trace every job, with a `budget` in agent.toml a tenth above its `residue` "
        "(at the default residue that costs 1.1% of GPU time)",
        OutlookAfter(task, tracing_all, kAdviceDays));
  }
  if (task.has_ladder() && !is_fleet_readable) {
    protocol::TaskParameters compact = task;
    compact.layout = &profile::Layout::Compact();
    const double error = OutlookAfter(compact, fleet, kAdviceDays).fleet_error.value_or(1);
    if (error < now.fleet_error.value_or(1)) {
      advice.push_back(
          fmt::format("For the whole fleet alone, --layout compact has less noise: {:.2g} points "
                      "after {} days. It "
                      "names few applications, and counts a short job like a long one.",
                      100 * error, kAdviceDays));
    }
  }
  advice.emplace_back("If all the GPUs are yours, --single-organisation names every application.");
  return advice;
}

present::Table<Outlook> OutlookTable() {
  return present::Table<Outlook>()
      .Add("days", "After days", &Outlook::days)
      .Add("applications", "Applications named", &Outlook::applications)
      .ShownAs([](const Outlook& row) { return Named(row.applications, row.known_share); })
      .Add("known_share", "", &Outlook::known_share)
      .Add("applications_with_catalog", "If all are in the catalog",
           &Outlook::applications_with_catalog)
      .ShownAs([](const Outlook& row) {
        return Named(row.applications_with_catalog, row.known_share_with_catalog);
      })
      .Add("known_share_with_catalog", "", &Outlook::known_share_with_catalog)
      .Add("fleet_error", "The fleet's classes (95%)", &Outlook::fleet_error)
      .ShownAs([](const Outlook& row) -> std::string {
        if (!row.fleet_error) return "withheld";
        return *row.fleet_error > 0.5 ? "unreadable"
                                      : fmt::format("within {:.2g} points", 100 * *row.fleet_error);
      });
}

}  // namespace

std::optional<Forecast> ForecastOf(const protocol::TaskParameters& task, const FleetModel& fleet) {
  const Noise noise = Calibrate(task);
  if (!noise.is_on()) return std::nullopt;
  Forecast forecast{.fleet = fleet,
                    .sigma_reports = ClassSigmaOf(task),
                    .count_sigma = noise.on_all_models[0].sigma,
                    .threshold = noise.threshold(),
                    .advice = AdviceFor(task, fleet)};
  const int64_t traced = std::llround(TracedReports(task, fleet));
  for (const int64_t reports : {traced, traced / 10, traced / 100}) {
    if (reports >= noise.threshold())
      forecast.errors.push_back(
          {reports, kZ95 * forecast.sigma_reports / static_cast<double>(reports)});
  }
  for (const int64_t days : {1, 7, 30, 90})
    forecast.outlook.push_back(OutlookAfter(task, fleet, days));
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
  const auto fleet = present::Table<FleetModel>()
                         .Add("gpus", "", &FleetModel::gpus)
                         .Add("load", "", &FleetModel::load)
                         .Add("jobs_traced", "", &FleetModel::traced_share)
                         .Add("apps", "", &FleetModel::applications)
                         .Add("models", "", &FleetModel::gpu_models)
                         .Add("zipf", "", &FleetModel::zipf);
  return present::Table<Forecast>()
      .Nest("fleet", &Forecast::fleet, fleet)
      .Nest("outlook", &Forecast::outlook, OutlookTable())
      .Add("advice", "", &Forecast::advice)
      .Add("sigma_reports", "", &Forecast::sigma_reports)
      .Add("count_sigma", "", &Forecast::count_sigma)
      .Add("threshold", "", &Forecast::threshold)
      .Nest("errors", &Forecast::errors, errors)
      .Nest("over_time", &Forecast::over_time, over_time)
      .ToJson(forecast);
}

std::string ForecastToText(const Forecast& forecast) {
  const FleetModel& fleet = forecast.fleet;
  std::string text = fmt::format(
      "A forecast for {} of {} at {:.3g}% load with {:.3g}% of jobs traced, and {}{}:\n\n{}\n",
      Count(fleet.gpus, "GPU"), Count(fleet.gpu_models, "model"), 100 * fleet.load,
      100 * fleet.traced_share, Count(fleet.applications, "application"),
      fleet.zipf == 0 || fleet.applications == 1 ? "" : " of unequal popularity",
      OutlookTable().ToText(forecast.outlook));
  text += "It holds for agents: reports from `penrose submit` never wait for a longer bucket.\n";
  if (!forecast.advice.empty()) text += "What would help:\n";
  for (const std::string& sentence : forecast.advice) text += fmt::format("  {}\n", sentence);
  text += "For a GPU that reports in every period, the guarantee adds up:\n";
  for (const auto& [days, epsilon, delta] : forecast.over_time)
    text += fmt::format("  {}: epsilon {:.4g}, delta {:.4g}\n", Count(days, "day"), epsilon, delta);
  return text;
}

}  // namespace penrose::privacy
