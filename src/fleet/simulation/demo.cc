#include "fleet/simulation/demo.h"

#include <atomic>

#include "common/base/parallel.h"
#include "common/base/text.h"
#include "fleet/simulation/clear_aggregator.h"
#include "fleet/simulation/loopback_fleet.h"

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

}  // namespace

DemoOutcome RunDemo(const DemoPlan& plan, const std::function<void()>& on_report) {
  LoopbackFleet fleet(plan.task, plan.gpus);
  for (const Workload& workload : plan.workloads) {
    const profile::Fingerprint& fingerprint = workload.observation.fingerprint;
    if (!plan.discover && fingerprint != profile::Fingerprint::Idle())
      fleet.Name(workload.name, fingerprint);
  }
  std::vector<const profile::Observation*> by_gpu;
  const std::vector<int64_t> counts = plan.GpusByWorkload();
  for (size_t i = 0; i < counts.size(); ++i)
    by_gpu.insert(by_gpu.end(), counts[i], &plan.workloads[i].observation);
  collector::Store& store = fleet.collector_store();
  ClearAggregator clear(plan.task, store.Catalog(), fleet.OpenPeriod());
  protocol::Period period = 0;
  int64_t slots_compared = 0;
  std::atomic<int64_t> false_reports_counted = 0;
  for (int64_t i = 0; i < plan.periods(); ++i) {
    false_reports_counted = 0;
    // Twice the cores, since a report also waits for the aggregator's disk.
    ParallelFor(
        plan.gpus,
        [&](size_t gpu) {
          if (const std::optional<Forgery> forgery = plan.ForgeryOf(static_cast<int64_t>(gpu))) {
            false_reports_counted += fleet.ReportFalsely(*by_gpu[gpu], *forgery) ? 1 : 0;
          } else {
            fleet.Report(*by_gpu[gpu]);
          }
          on_report();
        },
        2 * CoreCount());
    for (int64_t gpu = 0; gpu < plan.gpus; ++gpu) {
      if (!plan.ForgeryOf(gpu)) clear.Add(ClearReport::Of(*plan.task.layout, *by_gpu[gpu]));
    }
    period = fleet.ClosePeriod();
    const std::vector<collector::CohortResult> release = store.ResultsOf(period);
    if (false_reports_counted == 0) slots_compared += clear.Verify(release);
    clear.EndPeriod(release, fleet.Discovered());
  }
  // The store goes with the fleet.
  const auto results_of = [kept = store.ResultsOf(period)](protocol::Period) { return kept; };
  return {.archive = {fleet.task(), store.Names(), {period}, results_of},
          .slots_compared = slots_compared,
          .rejected = plan.DishonestAmongFirst(plan.gpus) - false_reports_counted,
          .false_reports_counted = false_reports_counted};
}

collector::Results DemoResults(const DemoPlan& plan, const DemoOutcome& outcome) {
  collector::Results results = PoolResults(outcome.archive, outcome.archive.periods);
  results.synthetic = plan.is_synthetic;
  results.note =
      fmt::format("A demonstration: {} replayed {}.", Count(plan.gpus, "simulated GPU"),
                  plan.is_synthetic ? "synthetic workloads, whose figures are made up"
                                    : Count(std::ssize(plan.workloads), "recorded trace"));
  results.rejected = outcome.rejected;
  if (plan.dishonest > 0) results.note += DescribeDishonest(outcome, results);
  if (plan.task.guarantee) {
    results.note +=
        fmt::format(" A cohort of fewer than about {} reports joins \"other\", or is withheld.",
                    privacy::Calibrate(plan.task).threshold());
  } else if (const int64_t withheld = plan.gpus - outcome.rejected - results.fleet.reports;
             withheld > 0 && results.quarantined.empty()) {
    results.note += fmt::format(" The aggregator withheld {}, too few for a cohort of {}.",
                                Count(withheld, "report"), plan.task.min_cohort);
  }
  return results;
}

}  // namespace penrose::simulation
