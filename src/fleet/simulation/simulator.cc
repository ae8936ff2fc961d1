#include "fleet/simulation/simulator.h"

#include <set>

#include "common/base/parallel.h"
#include "fleet/privacy/reach.h"
#include "fleet/simulation/accuracy.h"
#include "fleet/simulation/clear_aggregator.h"
#include "fleet/simulation/costs.h"
#include "fleet/simulation/coverage.h"
#include "fleet/simulation/loopback_fleet.h"
#include "fleet/simulation/run_cache.h"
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
        servers_(scenario.encrypt ? std::make_unique<LoopbackFleet>(scenario.task, scenario.gpus,
                                                                    scenario.first_period())
                                  : nullptr),
        aggregator_(scenario.task,
                    scenario.discover ? std::vector<protocol::CatalogEntry>() : BuildCatalog(),
                    scenario.first_period()) {}

  SimulationResult Simulate() {
    Period period = scenario_.first_period();
    for (int64_t i = 0; i < scenario_.reporting_periods(); ++i) {
      is_scored_ = i >= scenario_.reporting_periods() - scenario_.periods;
      SimulatePeriod(period, true);
      ReleasePeriod(period++);
    }
    const int64_t more = std::min(
        365 * protocol::kDaySeconds / scenario_.task.period_seconds,
        kMaxCoverageSteps / static_cast<int64_t>(scheduler_.size() + applications_.size()));
    while (!coverage_.HoursToCover() && period < scenario_.first_period() + more)
      SimulatePeriod(period++, false);
    return Result();
  }

 private:
  struct GroupResult {
    GroupActivity activity;
    GroupReport drawn;
    std::vector<TracedKernel> traced_kernels;
    const PackedObservation* run = nullptr;
    ClearReport report;
  };

  // As `catalog add` would, from the application's recordings on the first model. A fingerprint of
  // version 1 needs them on each.
  std::vector<protocol::CatalogEntry> BuildCatalog() {
    const size_t models = scenario_.task.layout->uses_dictionary() ? 1 : scenario_.models.size();
    std::vector<ProgramKey> keys;
    for (size_t application = 0; application < applications_.size(); ++application) {
      for (size_t model = 0; model < models; ++model) {
        for (size_t i = 0; i < applications_.RecordingsOf(application); ++i)
          keys.push_back({application, model, i});
      }
    }
    accuracy_.Prepare(keys);
    std::set<profile::Fingerprint> taken;
    std::vector<protocol::CatalogEntry> catalog;
    for (const ProgramKey& key : keys) {
      const protocol::ApplicationId id = SplitMix64{key.application}.DrawArray<sizeof id>();
      const profile::Fingerprint fingerprint = accuracy_.TruthOf(key).fingerprint;
      if (taken.insert(fingerprint).second) catalog.push_back({id, fingerprint});
      attribution_.Name(id, key.application);
    }
    if (servers_) servers_->Publish(catalog);
    return catalog;
  }

  GroupResult RunJobs(size_t group, Period period) {
    GroupResult result{scheduler_.Advance(group, period)};
    result.drawn = agent_.DrawJob(result.activity);
    const std::optional<JobInterval>& drawn = result.drawn.interval;
    if (drawn && result.activity.delivered > 0 && !coverage_.IsCovered(drawn->job.application))
      result.traced_kernels = agent_.TracedKernelsOf(*drawn, result.activity.model);
    return result;
  }

  // As the agent's spool does. A GPU that was replaced starts afresh.
  protocol::Level TakeReach(size_t group, Period period, const GroupResult& result) {
    std::vector<privacy::CarriedReport>& earlier = carried_by_group_[group];
    std::erase_if(earlier, [&](const privacy::CarriedReport& report) {
      return result.activity.replaced_ns ||
             period - report.period >= protocol::kLadder.at(report.reach).periods;
    });
    const protocol::Level reach = privacy::ReachOf(period, result.report.fingerprint, earlier);
    if (reach > 0) earlier.push_back({period, reach, result.report.fingerprint});
    return reach;
  }

  void Report(size_t group, Period period, GroupResult& result) {
    const GroupActivity& activity = result.activity;
    const profile::Observation observation = agent_.Complete(activity, result.drawn, result.run);
    result.report = ClearReport::Of(*scenario_.task.layout, observation);
    if (scenario_.task.has_ladder()) result.report.reach = TakeReach(group, period, result);
    for (int64_t gpu = 0; gpu < activity.gpus; ++gpu) {
      if (servers_ && gpu < activity.delivered) servers_->Report(observation, result.report.reach);
      on_report_();
    }
  }

  void SimulatePeriod(Period period, bool sends_reports) {
    for (size_t first = 0; first < scheduler_.size(); first += kGroupsPerBatch) {
      std::vector<GroupResult> results(std::min(kGroupsPerBatch, scheduler_.size() - first));
      ParallelFor(results.size(), [&](size_t i) { results[i] = RunJobs(first + i, period); });
      for (GroupResult& result : results) {
        const std::optional<JobInterval>& drawn = result.drawn.interval;
        if (!drawn) continue;
        coverage_.Add(drawn->job.application, result.traced_kernels);
        if (sends_reports)
          result.run = runs_.Request(*drawn, result.activity.model, result.drawn.windows);
      }
      if (!sends_reports) continue;
      runs_.Fill();
      // A real report also waits for two commits.
      ParallelFor(
          results.size(), [&](size_t i) { Report(first + i, period, results[i]); },
          CoreCount() * (servers_ ? 3 : 1));
      for (const GroupResult& result : results) AddUp(result);
    }
    coverage_.AdvanceTo((period + 1) * scenario_.period_ns());
  }

  ProgramKey KeyOf(const Job& job, const GroupActivity& activity) const {
    return applications_.KeyOf(job.application, activity.model, job.id);
  }

  // Under a ladder a traced report stands for its GPU's traced time, and otherwise for all of it.
  void Attribute(const privacy::Subcohort& subcohort, const GroupResult& result, const Job& job) {
    const auto copies = static_cast<double>(result.activity.delivered);
    const profile::HeldTime& held_ns = result.drawn.held_ns;
    const double own_ns =
        scenario_.task.has_ladder() && protocol::IsTraced(subcohort.cohort.application)
            ? held_ns[profile::Activity::kTraced]
            : held_ns.Total();
    attribution_.Add(subcohort, KeyOf(job, result.activity), result.activity.delivered,
                     copies * own_ns);
    attribution_.AddUntraced(copies * (held_ns.Total() - own_ns));
  }

  void AddUp(const GroupResult& result) {
    const GroupActivity& activity = result.activity;
    if (activity.delivered > 0) {
      const privacy::Subcohort subcohort =
          aggregator_.Add(result.report, activity.delivered, servers_ ? nullptr : &noise_);
      if (is_scored_ && result.drawn.interval)
        Attribute(subcohort, result, result.drawn.interval->job);
    }
    if (!is_scored_) return;
    for (const JobInterval& interval : activity.intervals) {
      const auto gpu_ns = static_cast<double>(activity.gpus * (interval.to_ns - interval.from_ns));
      accuracy_.AddTime(KeyOf(interval.job, activity), gpu_ns);
      usage_.gpu_ns += gpu_ns;
    }
    usage_.overhead_ns += static_cast<double>(activity.gpus) * result.drawn.overhead_ns;
    usage_.requests += activity.requests;
    usage_.arrivals += activity.arrivals;
    usage_.delivered += activity.delivered;
  }

  // The real servers are in the same place of the ladder, but in the present.
  std::vector<collector::CohortResult> CollectFromServers(Period period) {
    std::vector<collector::CohortResult> results =
        servers_->collector_store().ResultsOf(servers_->ClosePeriod());
    for (collector::CohortResult& result : results) result.period = period;
    slots_verified_ += aggregator_.Verify(results);
    return results;
  }

  void ReleasePeriod(Period period) {
    const std::vector<collector::CohortResult> results =
        servers_ ? CollectFromServers(period) : aggregator_.Release(noise_);
    if (is_scored_) {
      attribution_.Release(Router(scenario_.task, period, results));
      accuracy_.AddRelease(results, attribution_);
      usage_.AddRelease(scenario_.task, aggregator_.subcohorts(), results);
    }
    aggregator_.EndPeriod(results,
                          servers_ ? servers_->Discovered() : aggregator_.Discover(noise_));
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
            .histograms = accuracy_.Result(),
            .overhead = {ShareOf(usage_.overhead_ns, usage_.gpu_ns), agent_.sampling().share},
            .traffic = TrafficOf(scenario_, usage_),
            .servers = ServerCostsOf(scenario_, usage_)};
  }

  const Scenario scenario_;
  std::function<void()> on_report_;
  Applications applications_;
  Scheduler scheduler_{scenario_, applications_};
  SimulatedAgent agent_{scenario_, applications_};
  RunCache runs_{agent_, applications_};
  std::vector<std::vector<privacy::CarriedReport>> carried_by_group_{scheduler_.size()};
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
