#include "fleet/simulation/demo.h"

#include "fleet/roles/collector/results.h"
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
  const collector::Results results = PoolResults(outcome.archive, outcome.archive.periods);
  for (const collector::Pool& pool : results.applications) {
    EXPECT_THAT(pool.name, testing::StartsWith("app-"));
    found.push_back(pool.sums);
  }
  EXPECT_TRUE(std::ranges::is_permutation(found, expected));
}

}  // namespace
}  // namespace penrose::simulation
