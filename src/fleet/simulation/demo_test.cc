#include "fleet/simulation/demo.h"

#include "support/fixtures.h"
#include "support/keys.h"

namespace penrose::simulation {
namespace {

TEST(Demo, DiscoversEachSyntheticWorkloadAndDecryptsItExactly) {
  DemoPlan plan{.task = test::SmallParameters(), .discover = true};
  plan.workloads = SyntheticWorkloads(*plan.task.layout, 0);
  plan.gpus = 3 * std::ssize(plan.workloads);
  std::atomic<int64_t> reports = 0;
  const DemoOutcome outcome = RunDemo(plan, [&] { ++reports; });

  EXPECT_EQ(reports, 2 * plan.gpus);
  std::vector<profile::Profile> expected;
  for (const Workload& workload : plan.workloads) {
    EXPECT_THAT(workload.name, testing::StartsWith("synthetic-"));
    for (int64_t& slot : expected.emplace_back(workload.observation.profile)) slot *= 3;
  }
  std::vector<profile::Profile> found;
  const collector::Results results = DemoResults(plan, outcome);
  EXPECT_EQ(results.note, "A demonstration: 18 simulated GPUs replayed 6 recorded traces.");
  for (const collector::Pool& pool : results.applications) {
    EXPECT_THAT(pool.name, testing::StartsWith("app-"));
    found.push_back(pool.sums);
  }
  EXPECT_TRUE(std::ranges::is_permutation(found, expected));
}

TEST(DemoPlan, NoiseNeedsMoreGpusAndASmallerLayout) {
  DemoRequest request{.task = {.layout = &profile::Layout::Full()}, .may_pick_layout = true};
  const DemoPlan exact = PlanDemo(request, nullptr);
  EXPECT_TRUE(exact.is_synthetic);
  EXPECT_EQ(exact.gpus, 8 * 50);
  EXPECT_EQ(exact.task.layout->name(), "full");

  request.task.guarantee.emplace();
  const DemoPlan noised = PlanDemo(request, nullptr);
  EXPECT_EQ(noised.gpus, 8 * 500);
  EXPECT_EQ(noised.task.layout->name(), "compact");

  request.gpus = 1'000'000;
  const DemoPlan large = PlanDemo(request, nullptr);
  EXPECT_EQ(large.task.layout->name(), "full");
  EXPECT_EQ(large.workloads.at(0).observation.profile.size(), large.task.layout->slots());
}

TEST(DemoPlan, RecordingsOfOneApplicationShareTheNameOfTheFirst) {
  const std::vector<agent::Recording> recordings = {
      {"runs/train.json", {.fingerprint = test::FingerprintOf(1)}},
      {"serve.json", {.fingerprint = test::FingerprintOf(2)}},
      {"again.json", {.fingerprint = test::FingerprintOf(1)}}};
  const NamedWorkloads named = NameWorkloads(recordings);
  EXPECT_EQ(named.workloads.at(1).name, "serve");
  EXPECT_EQ(named.workloads.at(2).name, "train");
  EXPECT_THAT(named.notes, testing::ElementsAre("2 traces are of one application, shown as train"));
}

}  // namespace
}  // namespace penrose::simulation
