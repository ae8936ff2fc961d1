#include "fleet/simulation/demo.h"

#include <atomic>

#include "common/base/json.h"
#include "common/base/parallel.h"
#include "common/base/text.h"
#include "fleet/simulation/clear_aggregator.h"

namespace penrose::simulation {
namespace {

std::string DescribeDishonest(const DemoOutcome& outcome, const collector::Results& results) {
  std::string text =
      fmt::format(" The servers rejected {} of {}.", outcome.rejected,
                  Count(outcome.rejected + outcome.false_reports_counted, "false report"));
  if (outcome.false_reports_counted == 0) return text;
  return text +
         fmt::format(" The collector left out {} as impossible, and the others may be false.",
                     Count(std::ssize(results.quarantined), "sum"));
}

std::string DescribeDemo(const DemoPlan& plan, const DemoOutcome& outcome) {
  const collector::Results results = DemoResults(outcome);
  std::string note =
      fmt::format("A demonstration: {} replayed {}.", Count(plan.gpus, "simulated GPU"),
                  plan.is_synthetic ? "synthetic workloads, whose figures are made up"
                                    : Count(std::ssize(plan.workloads), "recorded trace"));
  if (plan.dishonest > 0) note += DescribeDishonest(outcome, results);
  const int64_t withheld =
      (plan.gpus * plan.shown_periods) - outcome.rejected - results.fleet.reports;
  if (plan.task.guarantee) {
    note += fmt::format(" A cohort of fewer than about {} reports joins \"other\", or is withheld.",
                        privacy::Calibrate(plan.task).threshold());
  } else if (withheld > 0 && results.quarantined.empty()) {
    note += fmt::format(" The aggregator withheld {}, too few for a cohort of {}.",
                        Count(withheld, "report"), plan.task.min_cohort);
  }
  return note;
}

// Sends each GPU's report, and adds the honest ones to `clear`. Returns the number of false ones
// that were counted.
int64_t ReportPeriod(const DemoPlan& plan, int64_t period, LoopbackFleet& fleet,
                     ClearAggregator& clear, const std::function<void()>& on_report) {
  std::vector<size_t> workload_of_gpu;
  for (size_t i = 0; const int64_t gpus : plan.GpusByWorkload(period))
    workload_of_gpu.insert(workload_of_gpu.end(), gpus, i++);
  // Paillier's encryption would take most of the demo's time.
  std::vector<protocol::Report> encrypted(plan.task.has_helper() ? 0 : plan.workloads.size());
  ParallelFor(encrypted.size(),
              [&](size_t i) { encrypted[i] = fleet.Encrypt(plan.workloads[i].observation); });
  std::atomic<int64_t> false_reports_counted = 0;
  // Four times the cores, since a report also waits for the servers' disks.
  ParallelFor(
      plan.gpus,
      [&](size_t gpu) {
        const profile::Observation& observation = plan.workloads[workload_of_gpu[gpu]].observation;
        if (const std::optional<Forgery> forgery = plan.ForgeryOf(static_cast<int64_t>(gpu))) {
          false_reports_counted += fleet.ReportFalsely(observation, *forgery) ? 1 : 0;
        } else if (encrypted.empty()) {
          fleet.Report(observation);
        } else {
          fleet.ReportEncrypted(encrypted[workload_of_gpu[gpu]]);
        }
        on_report();
      },
      4 * CoreCount());
  for (int64_t gpu = 0; gpu < plan.gpus; ++gpu) {
    if (!plan.ForgeryOf(gpu))
      clear.Add(
          ClearReport::Of(*plan.task.layout, plan.workloads[workload_of_gpu[gpu]].observation));
  }
  return false_reports_counted;
}

}  // namespace

DemoOutcome RunDemo(const DemoPlan& plan, const std::function<void()>& on_report) {
  auto running =
      std::make_unique<LoopbackFleet>(plan.task, plan.gpus, std::nullopt, plan.periods() - 1);
  LoopbackFleet& fleet = *running;
  for (const Workload& workload : plan.workloads) {
    const profile::Fingerprint& fingerprint = workload.observation.fingerprint;
    if (!plan.discover && fingerprint != profile::Fingerprint::Idle())
      fleet.Name(workload.name, fingerprint);
  }
  collector::Store& store = fleet.collector_store();
  ClearAggregator clear(plan.task, store.Catalog(), fleet.OpenPeriod());
  DemoOutcome outcome{std::move(running), {fleet.task()}};
  std::vector<protocol::Period> shown;
  for (int64_t i = 0; i < plan.periods(); ++i) {
    const int64_t false_reports_counted = ReportPeriod(plan, i, fleet, clear, on_report);
    const protocol::Period period = fleet.ClosePeriod();
    const std::vector<collector::CohortResult> release = store.ResultsOf(period);
    if (false_reports_counted == 0) outcome.slots_compared += clear.Verify(release);
    clear.EndPeriod(release, fleet.Discovered());
    if (plan.discover && i == 0) {
      store.EraseResultsBefore(period + 1);
      continue;
    }
    shown.push_back(period);
    outcome.false_reports_counted += false_reports_counted;
    outcome.rejected += plan.DishonestAmongFirst(plan.gpus) - false_reports_counted;
  }
  outcome.archive = collector::Archive::Of(fleet.task(), store);
  outcome.archive.periods = shown;
  outcome.archive.provenance = {plan.is_synthetic, DescribeDemo(plan, outcome)};
  return outcome;
}

collector::Results DemoResults(const DemoOutcome& outcome) {
  collector::Results results = PoolResults(outcome.archive, outcome.archive.periods);
  results.rejected = outcome.rejected;
  return results;
}

void SaveResults(const DemoOutcome& outcome, const Path& folder) {
  const Path original = outcome.fleet->collector_options().database.parent_path();
  const auto& [is_synthetic, note] = outcome.archive.provenance;
  CreateFolder(folder);
  // JSON quotes a string as TOML does.
  WriteFile(folder / "collector.toml",
            fmt::format("{}. Its keys are gone, so it cannot serve.\nsynthetic = {}\nnote = {}\n{}",
                        kSavedResultsHeading, is_synthetic, ToText(note),
                        ReadFile(original / "collector.toml")));
  WriteFile(folder / "task.json", outcome.archive.task.ToText());
  for (const char* file : {"collector.db", "collector.db-wal", "collector.db-shm"})
    std::filesystem::remove(folder / file);
  collector::Store saved(folder / "collector.db", outcome.archive.task.id());
  saved.InheritCatalog(outcome.fleet->collector_store());
  saved.InheritResults(outcome.fleet->collector_store());
}

}  // namespace penrose::simulation
