#include "fleet/simulation/result_json.h"

#include "fleet/privacy/calibration.h"
#include "fleet/simulation/result_text.h"
#include "present/page.h"
#include "present/table.h"

namespace penrose::simulation {
namespace {

using present::Table;

// An echo of the command's options.
Json ScenarioToJson(const Scenario& scenario) {
  Json models = Json::array();
  for (const profile::GpuModel model : scenario.models) models.push_back(model.name());
  const protocol::TaskParameters& task = scenario.task;
  return {{"gpus", scenario.gpus},
          {"models", models},
          {"apps", scenario.applications},
          {"zipf", scenario.zipf},
          {"likeness", scenario.likeness},
          {"load", scenario.load},
          {"job_seconds", scenario.mean_job_seconds},
          {"job_spread", scenario.job_spread},
          {"affinity", scenario.affinity},
          {"churn", scenario.churn},
          {"loss", scenario.loss},
          {"budget", scenario.budget.overhead},
          {"residue", scenario.budget.residue},
          {"window_cost", scenario.budget.window_cost},
          {"detached_residue", scenario.budget.detached_residue.value_or(scenario.budget.residue)},
          {"attach_cost_ns", std::llround(scenario.budget.attach_seconds * kSecondNs)},
          {"periods", scenario.periods},
          {"period_seconds", task.period_seconds},
          {"layout", task.layout->name()},
          {"scheme", task.scheme->name},
          {"min_cohort", task.min_cohort},
          {"epsilon", task.guarantee ? Json(task.guarantee->epsilon) : Json()},
          {"threshold", privacy::Calibrate(task).threshold()},
          {"discover", scenario.discover},
          {"seed", scenario.seed}};
}

Table<WorkloadCounts> WorkloadsTable() {
  return Table<WorkloadCounts>()
      .Add("originals", "", &WorkloadCounts::originals)
      .Add("unused_originals", "", &WorkloadCounts::unused_originals)
      .Add("synthetic_variations", "", &WorkloadCounts::synthetic_variations)
      .Add("traces", "", &WorkloadCounts::traces);
}

Table<AttributionResult> AttributionTable() {
  const auto matches = Table<MatchShares>()
                           .Add("right", "", &MatchShares::right)
                           .Add("unmatched", "", &MatchShares::unmatched)
                           .Add("wrong", "", &MatchShares::wrong);
  const auto originals = Table<OriginalAttribution>()
                             .Add("name", "", &OriginalAttribution::name)
                             .Add("right", "", &OriginalAttribution::right);
  return Table<AttributionResult>()
      .Add("reports", "", &AttributionResult::reports)
      .Nest("by_time", &AttributionResult::by_time, matches)
      .Nest("by_reports", &AttributionResult::by_reports, matches)
      .Add("applications_traced", "", &AttributionResult::applications_traced)
      .Add("split_applications", "", &AttributionResult::split_applications)
      .Add("merged_applications", "", &AttributionResult::merged_applications)
      .Nest("by_original", &AttributionResult::by_original, originals);
}

Table<CoverageResult> CoverageTable() {
  const auto curve = Table<CoveragePoint>()
                         .Add("hours", "", &CoveragePoint::hours)
                         .Add("share", "", &CoveragePoint::share);
  return Table<CoverageResult>()
      .Add("hours_followed", "", &CoverageResult::hours_followed)
      .Add("share", "", &CoverageResult::share)
      .Add("share_in_24_hours", "", &CoverageResult::share_in_24_hours)
      .Nest("curve", &CoverageResult::curve, curve);
}

Table<GpuTimeShares> GpuTimeTable() {
  Table<GpuTimeShares> table;
  for (size_t i = 0; i < kTimeOutcomeNames.size(); ++i) {
    table.Add(std::string(kTimeOutcomeNames.at(i)), "",
              [i](const GpuTimeShares& shares) { return shares.by_outcome.at(i); });
  }
  return table;
}

Table<AccuracyResult> AccuracyTable() {
  const auto errors = Table<EstimateErrors>()
                          .Add("reports", "", &EstimateErrors::reports)
                          .Add("class_error", "", &EstimateErrors::class_error)
                          .Add("duration_error", "", &EstimateErrors::duration_error)
                          .Add("family_error", "", &EstimateErrors::family_error);
  const auto classes = Table<ClassAccuracy>()
                           .Add("class", "", &ClassAccuracy::name)
                           .Add("truth", "", &ClassAccuracy::truth)
                           .Add("share", "", &ClassAccuracy::share)
                           .Add("error", "", &ClassAccuracy::error);
  const auto fleet = Table(errors).Nest("classes", &EstimateErrors::classes, classes);
  const auto cohorts = Table<CohortErrors>()
                           .Add("application", "", &CohortErrors::application)
                           .Add("name", "", &CohortErrors::name)
                           .Add("gpu", "", &CohortErrors::gpu)
                           .Include(&CohortErrors::errors, errors);
  return Table<AccuracyResult>()
      .Nest("fleet", &AccuracyResult::fleet, fleet)
      .Add("application_bars_hold", "", &AccuracyResult::application_bars_hold)
      .Add("median_class_error", "", &AccuracyResult::median_class_error)
      .Nest("cohorts", &AccuracyResult::cohorts, cohorts);
}

Table<AccuracyResult> ApplicationsTable() {
  const auto rows = Table<ApplicationAccuracy>()
                        .Add("true_share", "", &ApplicationAccuracy::true_share)
                        .Add("released", "", &ApplicationAccuracy::released)
                        .Add("share", "", &ApplicationAccuracy::share)
                        .Add("share_error", "", &ApplicationAccuracy::share_error)
                        .Add("class_error", "", &ApplicationAccuracy::class_error);
  return Table<AccuracyResult>()
      .Add("known_share", "", [](const AccuracyResult& result) { return result.known_share(); })
      .Add("known_by_period", "", &AccuracyResult::known_by_period)
      .Add("application_error", "", &AccuracyResult::application_error)
      .Nest("applications", &AccuracyResult::applications, rows);
}

Table<Overhead> OverheadTable() {
  return Table<Overhead>()
      .Add("share", "", &Overhead::share)
      .Add("jobs_traced", "", &Overhead::jobs_traced);
}

Table<Traffic> TrafficTable() {
  return Table<Traffic>()
      .Add("reports", "", &Traffic::reports)
      .Add("counted", "", &Traffic::counted)
      .Add("lost", "", &Traffic::lost)
      .Add("requests", "", &Traffic::requests)
      .Add("repeated", "", &Traffic::repeated)
      .Add("request_bytes", "", &Traffic::request_bytes)
      .Add("bytes_per_gpu_day", "", &Traffic::bytes_per_gpu_day)
      .Add("bytes_per_second", "", &Traffic::bytes_per_second);
}

Table<ServerCosts> ServersTable() {
  const auto cores = Table<CoreSeconds>()
                         .Add("issuer", "", &CoreSeconds::issuer)
                         .Add("aggregator", "", &CoreSeconds::aggregator)
                         .Add("helper", "", &CoreSeconds::helper)
                         .Add("collector", "", &CoreSeconds::collector);
  return Table<ServerCosts>()
      .Add("reports_per_second", "", &ServerCosts::reports_per_second)
      .Add("stored_cohorts", "", &ServerCosts::stored_cohorts)
      .Add("released_cohorts", "", &ServerCosts::released_cohorts)
      .Add("stored_bytes", "", &ServerCosts::stored_bytes)
      .Add("release_bytes", "", &ServerCosts::release_bytes)
      .Nest("core_seconds_per_day", &ServerCosts::core_seconds_per_day, cores);
}

Table<SimulationResult> ResultTable() {
  using Result = SimulationResult;
  return Table<Result>()
      .Add("simulated", "", [](const Result&) { return true; })
      .Add("encrypted", "", [](const Result& result) { return result.scenario.encrypt; })
      .Add("slots_verified", "", &Result::slots_verified)
      .Add("attribution_accuracy", "",
           [](const Result& result) { return result.attribution.by_time.right; })
      .Add("hours_to_coverage", "",
           [](const Result& result) { return result.coverage.hours_to_cover; })
      .Add("named_share", "",
           [](const Result& result) { return result.gpu_time.Of(TimeOutcome::kNamed); })
      .Include(&Result::histograms, ApplicationsTable())
      .Add("scenario", "", [](const Result& result) { return ScenarioToJson(result.scenario); })
      .Nest("workloads", &Result::workloads, WorkloadsTable())
      .Nest("attribution", &Result::attribution, AttributionTable())
      .Nest("coverage", &Result::coverage, CoverageTable())
      .Add("gpu_hours", "", &Result::gpu_hours)
      .Nest("gpu_time", &Result::gpu_time, GpuTimeTable())
      .Nest("histograms", &Result::histograms, AccuracyTable())
      .Nest("overhead", &Result::overhead, OverheadTable())
      .Nest("traffic", &Result::traffic, TrafficTable())
      .Nest("servers", &Result::servers, ServersTable())
      .Add("note", "", NoteOn);
}

}  // namespace

Json ResultToJson(const SimulationResult& result) {
  Json document = NewDocument("penrose-simulation", 1);
  document.update(ResultTable().ToJson(result));
  return document;
}

std::string ResultToPage(const SimulationResult& result) {
  return present::Render({.title = "Penrose fleet simulation",
                          .style = present::PageStyle(),
                          .body = SimulationBody(),
                          .data = ToText(ResultToJson(result), -1),
                          .scripts = {present::ChartLibrary(), SimulationScript()}});
}

}  // namespace penrose::simulation
