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
  const collector::Results results = DemoResults(outcome);
  EXPECT_EQ(results.provenance.note,
            "A demonstration: 18 simulated GPUs replayed 6 recorded traces.");
  for (const collector::Pool& pool : results.applications) {
    EXPECT_THAT(pool.name, testing::StartsWith("app-"));
    found.push_back(pool.sums);
  }
  EXPECT_TRUE(std::ranges::is_permutation(found, expected));
}

// The circuit bounds a histogram only from above.
TEST(Demo, AReportThatVerifiesCannotHaveItsSumQuarantined) {
  DemoPlan plan{.task = test::SmallParameters(), .gpus = 4};
  plan.task.scheme = &schemes::FindScheme("prio3");
  profile::Profile short_of_mass(plan.task.layout->slots());
  short_of_mass.at(plan.task.layout->Named("time").offset) = test::kMass / 3;
  for (const profile::Profile& slots : {test::ProfileWith(2), short_of_mass}) {
    plan.workloads.push_back(
        {.name = "one", .observation = {.fingerprint = test::FingerprintOf(1), .profile = slots}});
  }
  const collector::Results results = DemoResults(RunDemo(plan, [] {}));
  EXPECT_EQ(results.quarantined.size(), 0);
  EXPECT_EQ(results.fleet.reports, 4);
}

TEST(DemoPlan, NoiseNeedsEnoughGpusForEachApplicationsDetail) {
  DemoRequest request;
  const DemoPlan exact = PlanDemo(request, nullptr);
  EXPECT_TRUE(exact.is_synthetic);
  EXPECT_EQ(exact.gpus, 8 * 50);

  request.task.guarantee.emplace();
  const DemoPlan noised = PlanDemo(request, nullptr);
  const privacy::Noise noise = privacy::Calibrate(noised.task);
  EXPECT_GT(noised.gpus / 8, noise.detail_threshold + (3 * noise.on_one_model.sigma));
  EXPECT_EQ(noised.workloads.at(0).observation.profile.size(), noised.task.layout->slots());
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

TEST(DemoPlan, AGivenNameJoinsUnlikeRecordingsAndWeightsDivideTheGpus) {
  const std::vector<agent::Recording> recordings = {
      {"runs/prefill.json", {.fingerprint = test::FingerprintOf(1)}},
      {"runs/decode.json", {.fingerprint = test::FingerprintOf(2)}},
      {"copy.json", {.fingerprint = test::FingerprintOf(2)}},
      {"serve.json", {.fingerprint = test::FingerprintOf(3)}}};
  const auto plan = [&](std::vector<std::pair<std::string, double>> weights) {
    return PlanDemo({.gpus = 100, .weights = std::move(weights)}, [&](const auto&) {
      return NameWorkloads(recordings, std::vector<std::string>{"serve", "serve"}).workloads;
    });
  };
  std::vector<std::string> names;
  const DemoPlan equal = plan({});
  for (const Workload& workload : equal.workloads) names.push_back(workload.name);
  EXPECT_THAT(names, testing::ElementsAre("serve", "serve", "serve", "serve (2)"));
  EXPECT_THAT(plan({{"serve", 3}}).GpusByWorkload(), testing::ElementsAre(30, 30, 30, 10));
  EXPECT_THAT(plan({{"runs", 4}}).GpusByWorkload(), testing::ElementsAre(40, 40, 10, 10));
  EXPECT_THAT(plan({{"./copy.json", 7}}).GpusByWorkload(), testing::ElementsAre(10, 10, 70, 10));
  EXPECT_ERROR(plan({{"train", 2}}), "neither an application nor a trace");
  EXPECT_ERROR(plan({{std::string(300, 'x'), 2}}), "neither an application nor a trace");
  const std::vector<std::string> apart = {"a", "b", "c"};
  EXPECT_ERROR(NameWorkloads(recordings, apart),
               "runs/decode.json and copy.json are of one application");
  std::vector<agent::Recording> alike = recordings;
  alike[2].observation.fingerprint = test::Altered(test::FingerprintOf(2), 0, 20);
  EXPECT_THAT(NameWorkloads(alike, apart).warnings,
              testing::ElementsAre(testing::HasSubstr("also matches \"b\"")));
}

}  // namespace
}  // namespace penrose::simulation
