#include "fleet/simulation/simulator.h"

#include <set>

#include "common/base/parallel.h"
#include "fleet/simulation/accuracy.h"
#include "fleet/simulation/clear_aggregator.h"
#include "fleet/simulation/costs.h"
#include "fleet/simulation/coverage.h"
#include "fleet/simulation/loopback_fleet.h"
#include "fleet/simulation/synthetic.h"

namespace penrose::simulation {
namespace {

using protocol::Period;

// A batch of GPU groups is simulated in parallel, and then added up in order, for repeatable sums.
constexpr size_t kGroupsPerBatch = 8192;
// After the scored periods, coverage alone is simulated for up to a year, but for no more than this
// many steps. A step is one period of one group or application.
constexpr int64_t kMaxCoverageSteps = 50'000'000;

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
                    scenario.discover ? std::vector<protocol::CatalogEntry>() : BuildCatalog()) {}

  SimulationResult Simulate() {
    Period period = scenario_.first_period();
    for (int64_t i = 0; i < scenario_.reporting_periods(); ++i) {
      is_scored_ = i >= scenario_.reporting_periods() - scenario_.periods;
      SimulatePeriod(period++, true);
      ReleasePeriod();
    }
    const int64_t more = std::min(
        365 * protocol::kDaySeconds / scenario_.task.period_seconds,
        kMaxCoverageSteps / static_cast<int64_t>(scheduler_.size() + applications_.size()));
    while (!coverage_.HoursToCover() && period < scenario_.first_period() + more)
      SimulatePeriod(period++, false);
    return Result();
  }

 private:
  // The costly part of a group's period, which is computed in parallel.
  struct GroupResult {
    GroupActivity activity;
    std::vector<TracedKernel> traced_kernels;
    profile::Observation observation;
    double overhead_ns = 0;
  };

  // As `catalog add` would, from one recording on each model.
  std::vector<protocol::CatalogEntry> BuildCatalog() {
    std::vector<ProgramKey> keys;
    for (size_t application = 0; application < applications_.size(); ++application) {
      for (size_t model = 0; model < scenario_.models.size(); ++model)
        keys.push_back({application, model});
    }
    accuracy_.Prepare(keys);
    std::set<profile::Fingerprint> taken;
    std::vector<protocol::CatalogEntry> catalog;
    for (const ProgramKey& key : keys) {
      const protocol::ApplicationId id = SplitMix64{key.application}.DrawArray<sizeof id>();
      const profile::Fingerprint& fingerprint = accuracy_.TruthOf(key).fingerprint;
      if (taken.insert(fingerprint).second) catalog.push_back({id, fingerprint});
      attribution_.Name(id, key.application);
    }
    if (servers_) servers_->Publish(catalog);
    return catalog;
  }

  GroupResult SimulateGroup(size_t group, Period period, bool sends_reports) {
    GroupResult result{scheduler_.Advance(group, period)};
    const GroupActivity& activity = result.activity;
    if (activity.reported && activity.delivered > 0 &&
        !coverage_.IsCovered(activity.reported->job.application))
      result.traced_kernels = agent_.TracedKernelsOf(*activity.reported, activity.model);
    if (!sends_reports) return result;
    for (const JobInterval& interval : activity.intervals)
      result.overhead_ns += agent_.OverheadNs(interval);
    if (activity.delivered > 0) result.observation = agent_.Observe(activity);
    for (int64_t gpu = 0; gpu < activity.gpus; ++gpu) {
      if (servers_ && gpu < activity.delivered) servers_->Report(result.observation);
      on_report_();
    }
    return result;
  }

  void SimulatePeriod(Period period, bool sends_reports) {
    for (size_t first = 0; first < scheduler_.size(); first += kGroupsPerBatch) {
      std::vector<GroupResult> results(std::min(kGroupsPerBatch, scheduler_.size() - first));
      // A real report also waits for two commits.
      ParallelFor(
          results.size(),
          [&](size_t i) { results[i] = SimulateGroup(first + i, period, sends_reports); },
          CoreCount() * (servers_ && sends_reports ? 3 : 1));
      for (const GroupResult& result : results) {
        if (result.activity.reported)
          coverage_.Add(result.activity.reported->job.application, result.traced_kernels);
        if (sends_reports) AddUp(result);
      }
    }
    coverage_.AdvanceTo((period + 1) * scenario_.period_ns());
  }

  void AddUp(const GroupResult& result) {
    const GroupActivity& activity = result.activity;
    const auto key_of = [&](const Job& job) {
      return applications_.KeyOf(job.application, activity.model, job.id);
    };
    if (activity.delivered > 0) {
      const protocol::Cohort cohort = aggregator_.Add(result.observation, activity.delivered);
      if (is_scored_ && activity.reported) {
        attribution_.Add(cohort, key_of(activity.reported->job), activity.delivered,
                         static_cast<double>(activity.delivered * activity.active_ns));
      }
    }
    if (!is_scored_) return;
    for (const JobInterval& interval : activity.intervals) {
      const auto gpu_ns = static_cast<double>(activity.gpus * (interval.to_ns - interval.from_ns));
      accuracy_.AddTime(key_of(interval.job), gpu_ns);
      usage_.gpu_ns += gpu_ns;
    }
    usage_.overhead_ns += static_cast<double>(activity.gpus) * result.overhead_ns;
    usage_.requests += activity.requests;
    usage_.arrivals += activity.arrivals;
    usage_.delivered += activity.delivered;
  }

  void ReleasePeriod() {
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

  SimulationResult Result() {
    return {.scenario = scenario_,
            .workloads = {.originals = applications_.originals(),
                          .unused_originals = applications_.unused_originals(),
                          .synthetic_variations = applications_.size() - applications_.originals()},
            .slots_verified = slots_verified_,
            .attribution = attribution_.Result(applications_),
            .coverage = coverage_.Result(),
            .gpu_hours = usage_.gpu_ns / (3600.0 * kSecondNs),
            .gpu_time = attribution_.GpuTime(usage_.gpu_ns),
            .histograms = accuracy_.Result(attribution_),
            .overhead = {ShareOf(usage_.overhead_ns, usage_.gpu_ns), agent_.sampling().share},
            .traffic = TrafficOf(scenario_, usage_),
            .servers = ServerCostsOf(scenario_, usage_)};
  }

  const Scenario scenario_;
  std::function<void()> on_report_;
  Applications applications_;
  Scheduler scheduler_{scenario_};
  SimulatedAgent agent_{scenario_, applications_};
  Coverage coverage_{applications_, scenario_.first_period() * scenario_.period_ns()};
  Attribution attribution_;
  Accuracy accuracy_{scenario_, applications_};
  std::unique_ptr<LoopbackFleet> servers_;
  ClearAggregator aggregator_;
  SplitMix64 noise_{scenario_.seed};
  bool is_scored_ = false;
  Usage usage_;
  int64_t slots_verified_ = 0;
};

}  // namespace

SimulationResult Simulate(const Scenario& scenario, std::vector<Program> programs,
                          const std::function<void()>& on_report) {
  const size_t traces = programs.size();
  if (programs.empty()) programs = SyntheticPrograms();
  SimulationResult result = Simulator(scenario, std::move(programs), on_report).Simulate();
  result.workloads.traces = traces;
  return result;
}

}  // namespace penrose::simulation
