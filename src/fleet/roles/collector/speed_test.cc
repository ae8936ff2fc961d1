#include "fleet/profile/speed.h"

#include <gtest/gtest.h>

#include "fleet/privacy/release_plan.h"
#include "fleet/profile/observer.h"
#include "fleet/profile/report_parts.h"
#include "fleet/roles/collector/pooler.h"

namespace penrose::collector {
namespace {

struct Gpus {
  int64_t count = 0;
  double launches_per_s = 0;
  int64_t driver_version = 0;
};

profile::ReportParts ReportOf(const Gpus& gpus) {
  const profile::Layout& layout = profile::Layout::Standard();
  profile::Observer observer(layout);
  observer.OnDriver(gpus.driver_version);
  const int64_t step_ns = std::llround(1e9 / gpus.launches_per_s);
  for (int64_t i = 0; i < 10; ++i)
    observer.OnKernel(
        {.name = "ampere_sgemm_128x64_nn", .start_ns = i * step_ns, .duration_ns = step_ns});
  return PartsOf(layout, observer.Finish(0).profile);
}

// One period of one application, through the real plan of a release.
Pool Released(const std::vector<Gpus>& fleet, bool is_noised, Random& random) {
  protocol::TaskParameters task;
  if (is_noised) task.guarantee.emplace();
  int64_t reports = 0;
  for (const Gpus& gpus : fleet) reports += gpus.count;
  const auto planned =
      privacy::PlanRelease(task, 0, {{{privacy::Subcohort{{{1}}}, reports}}}, random).sums.at(0);
  CohortResult result{0, planned.cohort, planned.reports, planned.fleet.noise};
  result.application_sums = planned.application.noise;
  for (const Gpus& gpus : fleet) {
    const profile::ReportParts parts = ReportOf(gpus);
    for (size_t slot = 0; slot < parts.fleet.size(); ++slot)
      result.sums.at(slot) += gpus.count * parts.fleet[slot];
    for (size_t slot = 0; slot < parts.application.size(); ++slot)
      result.application_sums.at(slot) += gpus.count * parts.application[slot];
  }
  Pooler pooler(task, 0, 0);
  pooler.Add("trainer", result);
  return pooler.Finish().by_name.at(0);
}

TEST(Speed, WithoutNoiseItIsTheGeometricMeanAndNamesTheSlowerDriver) {
  SeededRandom random(1);
  const Pool pool = Released({{60, 5000, 12080}, {20, 4000, 13020}}, false, random);
  const Speed all = pool.speed.value_or(Speed());
  EXPECT_NEAR(all.launches_per_s, 5000 * std::pow(0.8, 0.25), 0.1);
  EXPECT_EQ(all.error, 0);
  ASSERT_EQ(pool.speed_by_driver.size(), 2);
  EXPECT_EQ(pool.speed_by_driver[0].driver, "CUDA 12.8 or 12.9");
  EXPECT_NEAR(pool.speed_by_driver[0].launches_per_s, 5000, 0.1);
  EXPECT_EQ(pool.speed_by_driver[1].driver, "CUDA 13.2");
  EXPECT_NEAR(pool.speed_by_driver[1].launches_per_s, 4000, 0.1);
  EXPECT_NEAR(pool.speed_by_driver[1].share, 0.25, 1e-9);
}

TEST(Speed, FiveHundredGpusShowAFifthMoreTimeAndTheBarsHold) {
  constexpr int kRuns = 40;
  SeededRandom random(1);
  int shown_slower = 0;
  int held = 0;
  for (int run = 0; run < kRuns; ++run) {
    const double rate = std::pow(10, 2 + (3 * random.DrawFraction()));
    const Speed before = Released({{500, rate}}, true, random).speed.value_or(Speed());
    const Speed after = Released({{500, rate / 1.2}}, true, random).speed.value_or(Speed());
    if (before.launches_per_s - after.launches_per_s > std::hypot(before.error, after.error))
      ++shown_slower;
    if (std::abs(before.launches_per_s - rate) <= before.error) ++held;
  }
  EXPECT_GE(shown_slower, kRuns - 2);
  EXPECT_GE(held, kRuns - 5);
}

TEST(Speed, WhatCannotBeReadIsLeftOut) {
  SeededRandom random(1);
  EXPECT_EQ(Released({{30, 5000, 13000}, {1, 4000, 13010}}, false, random).speed_by_driver.size(),
            1);
  EXPECT_FALSE(Released({{30, 0.5}}, false, random).speed);
  EXPECT_FALSE(Released({{30, 2e6}}, false, random).speed);
  std::vector<Gpus> scattered = {{250, 1000}};
  for (int column = 2; column < 22; ++column)
    scattered.push_back({12, profile::RateAt(column), 13000});
  EXPECT_FALSE(Released(scattered, true, random).speed);
}

}  // namespace
}  // namespace penrose::collector
