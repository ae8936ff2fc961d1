#include "simulation/demo.h"

#include "base/parallel.h"
#include "privacy/cohorts.h"
#include "privacy/threshold.h"
#include "simulation/loopback_fleet.h"

namespace penrose::simulation {
namespace {

// A cohort's sum without its id, which is random for a discovered application.
struct ClearSum {
  profile::GpuModel gpu;
  int64_t reports = 0;
  profile::Profile slots;

  auto operator<=>(const ClearSum&) const = default;
};

void AddInto(profile::Profile& total, const profile::Profile& term) {
  total.resize(term.size());
  std::ranges::transform(total, term, total.begin(), std::plus());
}

const profile::Observation& ObservationOf(const DemoPlan& plan, size_t gpu) {
  return plan.workloads[gpu % plan.workloads.size()].observation;
}

// What the collector should get, worked out without noise, encryption, network or database.
class ClearAggregator {
 public:
  ClearAggregator(const DemoPlan& plan, std::vector<protocol::CatalogEntry> named)
      : plan_(&plan), named_(std::move(named)) {}

  std::vector<ClearSum> RunPeriod() {
    const privacy::CatalogMatcher matcher(named_, discovered_);
    privacy::UnmatchedCounts unmatched;
    std::map<protocol::Cohort, int64_t> reports;
    std::map<protocol::Cohort, profile::Profile> slots;
    for (int64_t gpu = 0; gpu < plan_->gpus; ++gpu) {
      const profile::Observation& observation = ObservationOf(*plan_, gpu);
      const std::optional<protocol::ApplicationId> application =
          matcher.Match(observation.fingerprint);
      if (!application) ++unmatched[observation.fingerprint];
      const protocol::Cohort cohort =
          privacy::CohortOf(application.value_or(protocol::kOtherApplication), observation.gpu);
      ++reports[cohort];
      AddInto(slots[cohort], observation.profile);
    }
    protocol::TaskParameters exact = plan_->task;
    exact.guarantee.reset();
    std::ranges::copy(privacy::DiscoverApplications(unmatched, exact, random_),
                      std::back_inserter(discovered_));

    std::vector<ClearSum> sums;
    for (const auto& [cohort, planned] :
         privacy::ReleasePlanner(exact, random_).Plan(reports).sums) {
      ClearSum& sum = sums.emplace_back(ClearSum{cohort.gpu, planned.reports});
      for (const protocol::Cohort& part : planned.parts) AddInto(sum.slots, slots[part]);
    }
    return sums;
  }

 private:
  const DemoPlan* plan_;
  std::vector<protocol::CatalogEntry> named_;
  std::vector<protocol::CatalogEntry> discovered_;
  SeededRandom random_{1};
};

// Returns the number of slots compared.
int64_t RequireEqual(const std::vector<collector::CohortResult>& decrypted,
                     const std::vector<ClearSum>& expected) {
  std::vector<ClearSum> found;
  int64_t slots = 0;
  for (const collector::CohortResult& result : decrypted) {
    found.push_back({result.cohort.gpu, result.reports, result.sums});
    slots += std::ssize(result.sums);
  }
  if (!std::ranges::is_permutation(found, expected))
    Fail("the decrypted sums differ from those made in the clear");
  return slots;
}

// What a pool holds depends on the noise, so only cohorts that stand alone are compared.
int64_t RequireNear(const std::vector<collector::CohortResult>& decrypted,
                    const std::vector<ClearSum>& expected, const privacy::Noise& noise) {
  const auto are_near = [&](int64_t a, int64_t b) {
    return std::abs(a - b) <= 8 * noise.slot_sigma;
  };
  int64_t slots = 0;
  for (const collector::CohortResult& result : decrypted) {
    if (result.cohort.gpu == profile::GpuModel::Any()) continue;
    if (std::ranges::none_of(expected, [&](const ClearSum& sum) {
          return sum.gpu == result.cohort.gpu &&
                 std::ranges::equal(sum.slots, result.sums, are_near);
        }))
      Fail("a decrypted sum is further from the one made in the clear than noise explains");
    slots += std::ssize(result.sums);
  }
  return slots;
}

}  // namespace

DemoOutcome RunDemo(const DemoPlan& plan, const std::function<void()>& on_report) {
  LoopbackFleet fleet(plan.task, plan.gpus);
  const privacy::Noise noise = privacy::Calibrate(plan.task);
  for (const Workload& workload : plan.workloads) {
    const profile::Fingerprint& fingerprint = workload.observation.fingerprint;
    if (!plan.discover && fingerprint != profile::Fingerprint::Idle())
      fleet.Name(workload.name, fingerprint);
  }
  collector::Store& store = fleet.collector_store();
  ClearAggregator clear(plan, store.Catalog());
  protocol::Period period = 0;
  int64_t slots_compared = 0;
  for (int64_t i = 0; i < plan.periods(); ++i) {
    // Twice the cores, since a report also waits for the aggregator's disk.
    ParallelFor(
        plan.gpus,
        [&](size_t gpu) {
          fleet.Report(ObservationOf(plan, gpu));
          on_report();
        },
        2 * CoreCount());
    period = fleet.ClosePeriod();
    slots_compared += noise.is_on() ? RequireNear(store.ResultsOf(period), clear.RunPeriod(), noise)
                                    : RequireEqual(store.ResultsOf(period), clear.RunPeriod());
  }
  return {collector::PoolResults(fleet.task(), store, {period}), slots_compared};
}

}  // namespace penrose::simulation
