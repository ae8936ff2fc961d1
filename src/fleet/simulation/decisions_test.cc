// The designer's decisions on the demo's synthetic fleet, summed in the clear with the default
// noise.

#include "fleet/decisions/changes.h"
#include "fleet/decisions/suite.h"
#include "fleet/decisions/whatif.h"
#include "fleet/simulation/clear_aggregator.h"
#include "fleet/simulation/demo_plan.h"
#include "support/fixtures.h"
#include "support/keys.h"

namespace penrose::simulation {
namespace {

using decisions::Change;
using decisions::Target;

DemoPlan DefaultDemo(std::optional<protocol::Guarantee> guarantee = protocol::Guarantee()) {
  return PlanDemo({.task = {.guarantee = guarantee}}, nullptr);
}

// In period i, each GPU draws one of the workloads of the demo's period `weeks[i]`.
collector::Archive Released(const DemoPlan& plan, const std::vector<int64_t>& weeks,
                            uint64_t seed) {
  collector::Archive archive{test::NewTask(plan.task)};
  std::vector<protocol::CatalogEntry> catalog;
  for (const Workload& workload : plan.workloads) {
    const auto first = std::ranges::find(plan.workloads, workload.name, &Workload::name);
    const protocol::ApplicationId id = {static_cast<uint8_t>(1 + (first - plan.workloads.begin()))};
    catalog.push_back({id, workload.observation.fingerprint});
    archive.names[id] = workload.name;
  }
  SeededRandom random(seed);
  ClearAggregator aggregator(plan.task, catalog, 0);
  std::vector<std::vector<collector::CohortResult>> releases;
  for (const int64_t week : weeks) {
    std::vector<size_t> urn;
    for (size_t i = 0; const int64_t gpus : plan.GpusByWorkload(week))
      urn.insert(urn.end(), gpus, i++);
    std::vector<int64_t> drawn(plan.workloads.size());
    for (int64_t gpu = 0; gpu < plan.gpus; ++gpu) ++drawn[urn[random.Draw64() % urn.size()]];
    for (size_t i = 0; const int64_t gpus : drawn) {
      const Workload& workload = plan.workloads[i++];
      if (gpus > 0) aggregator.Add(ClearReport::Of(*plan.task.layout, workload.observation), gpus);
    }
    archive.periods.push_back(std::ssize(releases));
    aggregator.EndPeriod(releases.emplace_back(aggregator.Release(random)), {});
  }
  archive.results_of = [releases](protocol::Period period) { return releases.at(period); };
  return archive;
}

std::vector<Change> ChangesBetweenHalves(const collector::Archive& archive) {
  return decisions::ChangesBetweenSpans(decisions::SubjectsOf(PoolResults(archive, {0, 1})),
                                        decisions::SubjectsOf(PoolResults(archive, {2, 3})))
      .found;
}

TEST(Changes, FindsTheRegressionItsDriverAndTheMoveToFp8) {
  const DemoPlan plan = DefaultDemo();
  for (uint64_t seed = 1; seed <= 10; ++seed) {
    const collector::Archive archive = Released(plan, {0, 1, 2, 3}, seed);
    const std::vector<Change> changes = ChangesBetweenHalves(archive);
    ASSERT_FALSE(changes.empty());
    EXPECT_EQ(changes[0].name + " " + changes[0].kind, "synthetic-llm-decoding speed");
    EXPECT_LT(changes[0].change, -0.15);
    EXPECT_EQ(changes[0].driver, "CUDA 13.1");
    EXPECT_EQ(
        std::ranges::count_if(changes, [](const Change& one) { return one.driver.has_value(); }),
        1);
    EXPECT_TRUE(std::ranges::any_of(
        changes, [](const Change& one) { return one.member == "fp8" && one.change > 0.2; }));
    const auto by_driver = decisions::ChangesBetweenDrivers(
        decisions::SubjectsOf(PoolResults(archive, archive.periods)));
    ASSERT_EQ(by_driver.found.size(), 1);
    EXPECT_EQ(by_driver.found[0].first + ", " + by_driver.found[0].second, "CUDA 13.0, CUDA 13.1");
  }
}

// In the demo's third period, two applications are each a mix of two unlike workloads.
TEST(Changes, SeldomFindsAnyWhereThereIsNone) {
  for (const DemoPlan& plan : {DefaultDemo(), DefaultDemo(std::nullopt)}) {
    int alarms = 0;
    for (uint64_t seed = 1; seed <= 100; ++seed)
      alarms += ChangesBetweenHalves(Released(plan, {2, 2, 2, 2}, seed)).empty() ? 0 : 1;
    fmt::print("{} false alarms in 100 seeds\n", alarms);
    EXPECT_LE(alarms, 5);
  }
}

TEST(Suite, RecoversTheFleetsWeightsThroughTheNoise) {
  DemoPlan plan = DefaultDemo();
  plan.workloads.resize(6);
  std::vector<profile::Profile> traces;
  for (Workload& workload : plan.workloads) {
    traces.push_back(workload.observation.profile);
    workload.weight = static_cast<double>(traces.size());
  }
  const collector::Pool fleet = PoolResults(Released(plan, {0, 0}, 1), {0, 1}).fleet;
  const decisions::SuiteFit fit = decisions::FitSuite(fleet, traces, *plan.task.layout);
  for (size_t i = 0; i < traces.size(); ++i)
    EXPECT_NEAR(fit.weights[i], plan.workloads[i].weight / 21, 0.02);
  EXPECT_THAT(fit.classes.lacking, testing::IsEmpty());
  EXPECT_LT(fit.classes.unmatched, fit.classes.unmatched_if_equal);
}

TEST(WhatIf, CountersOverruleTheRuleAndEveryRangeHoldsItsValue) {
  const DemoPlan plan = DefaultDemo(std::nullopt);
  const profile::Layout& layout = *plan.task.layout;
  const collector::Results results = PoolResults(Released(plan, {0}, 1), {0});
  const auto time_of = [&](const collector::Pool& pool, Target target) {
    return decisions::WallTimeBy(target, decisions::AsModelled(pool, results, layout), layout);
  };
  const auto launch_hours = [&](const collector::Pool& pool) {
    return pool.gpu_hours * time_of(pool, Target::kHardware).at("launch").likely;
  };
  double of_applications = 0;
  for (const collector::Pool& pool : results.applications) of_applications += launch_hours(pool);
  EXPECT_NEAR(launch_hours(results.fleet) / of_applications, 1, 1e-3);

  for (collector::Pool pool : results.applications) {
    for (const bool has_counters : {true, false}) {
      if (!has_counters) pool.measured_by["dram"] = pool.measured_by["tensor"] = 0;
      for (const Target target : {Target::kClass, Target::kFamily, Target::kHardware}) {
        double total = 0;
        for (const auto& [name, share] : time_of(pool, target)) {
          EXPECT_TRUE(share.low <= share.likely + 1e-9 && share.likely <= share.high + 1e-9)
              << name;
          total += share.likely;
        }
        EXPECT_LE(total, 1 + 1e-9);
      }
      // Its own kernel, which streams memory, is in no family.
      if (pool.name == "synthetic-fluid-solver") {
        EXPECT_EQ(time_of(pool, Target::kHardware).at("bandwidth").likely > 0.6, has_counters);
      }
    }
  }
}

}  // namespace
}  // namespace penrose::simulation
