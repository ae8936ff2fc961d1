#include "fleet/simulation/simulator.h"

#include <set>

#include "common/base/parallel.h"
#include "common/base/text.h"
#include "fleet/simulation/accuracy.h"
#include "fleet/simulation/clear_aggregator.h"
#include "fleet/simulation/costs.h"
#include "fleet/simulation/coverage.h"
#include "fleet/simulation/loopback_fleet.h"
#include "fleet/simulation/synthetic.h"
#include "present/page.h"

namespace penrose::simulation {
namespace {

using protocol::Period;

// Gangs are worked on in parallel, so many at a time, and then added up in their order.
constexpr size_t kGangsAtOnce = 8192;
// Coverage alone is followed further: for a year, or for this many shifts if that is less.
constexpr int64_t kMostCoverageShifts = 50'000'000;

Json DescribeScenario(const Scenario& scenario) {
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
          {"churn", scenario.churn},
          {"loss", scenario.loss},
          {"budget", scenario.budget.overhead},
          {"residue", scenario.budget.residue},
          {"window_cost", scenario.budget.window_cost},
          {"periods", scenario.periods},
          {"period_seconds", task.period_seconds},
          {"layout", task.layout->name()},
          {"min_cohort", task.min_cohort},
          {"epsilon", task.guarantee ? Json(task.guarantee->epsilon) : Json()},
          {"threshold", privacy::Calibrate(task).threshold},
          {"discover", scenario.discover},
          {"seed", scenario.seed}};
}

class Simulator {
 public:
  Simulator(const Scenario& scenario, std::vector<Program> programs,
            std::function<void()> on_report)
      : scenario_(scenario),
        on_report_(std::move(on_report)),
        applications_(std::move(programs), scenario_),
        servers_(scenario.encrypt ? std::make_unique<LoopbackFleet>(scenario.task, scenario.gpus)
                                  : nullptr),
        aggregator_(scenario.task,
                    scenario.discover ? std::vector<protocol::CatalogEntry>() : NameAll()) {}

  Json Run() {
    Period period = scenario_.first_period();
    for (int64_t i = 0; i < scenario_.reporting_periods(); ++i) {
      is_scored_ = i >= scenario_.reporting_periods() - scenario_.periods;
      Pass(period++, true);
      Close();
    }
    const int64_t more =
        std::min(365 * protocol::kDaySeconds / scenario_.task.period_seconds,
                 kMostCoverageShifts / static_cast<int64_t>(gangs_.size() + applications_.size()));
    while (!coverage_.HoursToCover() && period < scenario_.first_period() + more)
      Pass(period++, false);
    return Describe();
  }

 private:
  // A gang's period, with what is slow to work out.
  struct Outcome {
    Shift shift;
    std::vector<Catch> catches;
    profile::Observation observation;
    double overhead_ns = 0;
  };

  // As `catalog add` would, from one recording on each model.
  std::vector<protocol::CatalogEntry> NameAll() {
    std::vector<Build> builds;
    for (size_t application = 0; application < applications_.size(); ++application) {
      for (size_t model = 0; model < scenario_.models.size(); ++model)
        builds.push_back({application, model});
    }
    accuracy_.Prepare(builds);
    std::set<profile::Fingerprint> taken;
    std::vector<protocol::CatalogEntry> catalog;
    for (const Build& build : builds) {
      const protocol::ApplicationId id = Dice{build.application}.DrawArray<sizeof id>();
      const profile::Fingerprint& fingerprint = accuracy_.WholeOf(build).fingerprint;
      if (taken.insert(fingerprint).second) catalog.push_back({id, fingerprint});
      attribution_.Name(id, build.application);
    }
    if (servers_) servers_->Publish(catalog);
    return catalog;
  }

  Outcome WorkOut(size_t gang, Period period, bool reports) {
    Outcome outcome{gangs_.Advance(gang, period)};
    const Shift& shift = outcome.shift;
    if (shift.drawn && shift.delivered > 0 && !coverage_.IsCovered(shift.drawn->job.application))
      outcome.catches = tracing_.CatchesOf(*shift.drawn, shift.model);
    if (!reports) return outcome;
    for (const Stint& stint : shift.stints) outcome.overhead_ns += tracing_.OverheadNs(stint);
    if (shift.delivered > 0) outcome.observation = tracing_.Observe(shift);
    for (int64_t gpu = 0; gpu < shift.gpus; ++gpu) {
      if (servers_ && gpu < shift.delivered) servers_->Report(outcome.observation);
      on_report_();
    }
    return outcome;
  }

  void Pass(Period period, bool reports) {
    for (size_t first = 0; first < gangs_.size(); first += kGangsAtOnce) {
      std::vector<Outcome> outcomes(std::min(kGangsAtOnce, gangs_.size() - first));
      // A real report also waits for two commits.
      ParallelFor(
          outcomes.size(), [&](size_t i) { outcomes[i] = WorkOut(first + i, period, reports); },
          CoreCount() * (servers_ && reports ? 3 : 1));
      for (const Outcome& outcome : outcomes) {
        if (outcome.shift.drawn)
          coverage_.Add(outcome.shift.drawn->job.application, outcome.catches);
        if (reports) Count(outcome);
      }
    }
    coverage_.Settle((period + 1) * scenario_.period_ns());
  }

  void Count(const Outcome& outcome) {
    const Shift& shift = outcome.shift;
    const auto build_of = [&](const Job& job) {
      return applications_.BuildOf(job.application, shift.model, job.id);
    };
    if (shift.delivered > 0) {
      const protocol::Cohort cohort = aggregator_.Add(outcome.observation, shift.delivered);
      if (is_scored_ && shift.drawn) {
        attribution_.Add(cohort, build_of(shift.drawn->job), shift.delivered,
                         static_cast<double>(shift.delivered * shift.active_ns));
      }
    }
    if (!is_scored_) return;
    for (const Stint& stint : shift.stints) {
      const auto gpu_ns = static_cast<double>(shift.gpus * (stint.to_ns - stint.from_ns));
      accuracy_.AddTime(build_of(stint.job), gpu_ns);
      usage_.gpu_ns += gpu_ns;
    }
    usage_.overhead_ns += static_cast<double>(shift.gpus) * outcome.overhead_ns;
    usage_.requests += shift.requests;
    usage_.arrivals += shift.arrivals;
    usage_.delivered += shift.delivered;
  }

  void Close() {
    const std::vector<collector::CohortResult> results =
        servers_ ? servers_->collector_store().ResultsOf(servers_->ClosePeriod())
                 : aggregator_.Release(noise_);
    if (servers_) slots_verified_ += aggregator_.Verify(results);
    if (is_scored_) {
      attribution_.Release(results);
      accuracy_.AddRelease(results);
      usage_.stored_cohorts =
          std::max(usage_.stored_cohorts, static_cast<int64_t>(aggregator_.cohorts()));
      usage_.released_cohorts = std::max(usage_.released_cohorts, std::ssize(results));
    }
    aggregator_.StartPeriod(servers_ ? servers_->Discovered() : aggregator_.Discover(noise_));
  }

  Json Describe() {
    const Json accuracy = attribution_.Accuracy(applications_);
    const Json gpu_time = attribution_.GpuTime(usage_.gpu_ns);
    const std::optional<double> hours = coverage_.HoursToCover();
    Json report = NewDocument("penrose-simulation", 1);
    report.update(
        Json{{"simulated", true},
             {"encrypted", scenario_.encrypt},
             {"slots_verified", slots_verified_},
             {"attribution_accuracy", accuracy["by_time"]["right"]},
             {"hours_to_coverage", hours ? Json(*hours) : Json()},
             {"named_share", gpu_time["named"]},
             {"scenario", DescribeScenario(scenario_)},
             {"workloads",
              {{"originals", applications_.originals()},
               {"unused_originals", applications_.unused_originals()},
               {"synthetic_variations", applications_.size() - applications_.originals()}}},
             {"attribution", accuracy},
             {"coverage", coverage_.ToJson()},
             {"gpu_hours", usage_.gpu_ns / (3600.0 * kSecondNs)},
             {"gpu_time", gpu_time},
             {"histograms", accuracy_.ToJson(attribution_)},
             {"overhead",
              {{"share", ShareOf(usage_.overhead_ns, usage_.gpu_ns)},
               {"jobs_traced", tracing_.sampling().share}}},
             {"traffic", DescribeTraffic(scenario_, usage_)},
             {"servers", DescribeServerCost(scenario_, usage_)}});
    return report;
  }

  const Scenario scenario_;
  std::function<void()> on_report_;
  Applications applications_;
  Gangs gangs_{scenario_};
  Tracing tracing_{scenario_, applications_};
  Coverage coverage_{applications_, scenario_.first_period() * scenario_.period_ns()};
  Attribution attribution_;
  Accuracy accuracy_{scenario_, applications_};
  std::unique_ptr<LoopbackFleet> servers_;
  ClearAggregator aggregator_;
  Dice noise_{scenario_.seed};
  bool is_scored_ = false;
  Usage usage_;
  int64_t slots_verified_ = 0;
};

}  // namespace

Json Simulate(const Scenario& scenario, std::vector<Program> programs,
              const std::function<void()>& on_report) {
  const size_t traces = programs.size();
  Json report =
      Simulator(scenario, traces > 0 ? std::move(programs) : SyntheticPrograms(), on_report).Run();
  Json& workloads = report["workloads"];
  workloads["traces"] = traces;
  report["note"] = fmt::format(
      "A simulation of {} and {}{}. {}",
      Count(workloads["originals"], traces > 0 ? "recorded application" : "made-up application"),
      Count(workloads["synthetic_variations"], "synthetic variation"),
      traces > 0 ? "" : "; give it traces for figures that mean more",
      scenario.encrypt ? "Every report was encrypted, and went through real servers on loopback."
                       : "Encryption was skipped for speed; it changes no sum.");
  return report;
}

std::string RenderSimulation(const Json& report) {
  return present::Render(
      {.title = "Penrose fleet simulation",
       .style = present::PageStyle(),
       .body = SimulationBody(),
       .data = report,
       .scripts = {present::ChartLibrary(), present::CommonScript(), SimulationScript()}});
}

}  // namespace penrose::simulation
