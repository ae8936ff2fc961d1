#include <fmt/core.h>
#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <set>

#include "fleet/privacy/cohorts.h"
#include "fleet/privacy/release_plan.h"
#include "support/keys.h"

namespace penrose::privacy {
namespace {

using profile::Fingerprint;
using protocol::ApplicationId;
using protocol::Cohort;
using test::Altered;
using test::FingerprintOf;

Subcohort SubcohortNumber(uint8_t number, protocol::Level reach = 0) {
  const ApplicationId id{static_cast<uint8_t>(number / 2)};
  return {{id, profile::GpuModel::FromId(number % 2)},
          protocol::IsReserved(id) ? protocol::Level{0} : reach};
}

ReleasePlan PlanExactly(const Counts& counts, int64_t k, const profile::Layout& layout,
                        protocol::Period period = 0) {
  SeededRandom random(1);
  return PlanRelease({.layout = &layout, .min_cohort = k}, period, counts, random);
}

int64_t ReportsIn(const std::vector<Subcohort>& subcohorts, const Counts& counts,
                  std::set<Subcohort>& used) {
  int64_t reports = 0;
  for (const Subcohort& subcohort : subcohorts) {
    RC_ASSERT(used.insert(subcohort).second);
    reports += counts.reports.at(subcohort);
  }
  return reports;
}

void CheckPlan(const ReleasePlan& plan, const Counts& counts, int64_t k, int64_t new_reports) {
  std::set<Subcohort> fleet_parts;
  std::set<Subcohort> application_parts;
  int64_t total = plan.withheld_reports;
  for (const ReleasePlan::Sum& sum : plan.sums) {
    const int64_t in_fleet = ReportsIn(sum.fleet.subcohorts, counts, fleet_parts);
    const int64_t in_application = ReportsIn(sum.application.subcohorts, counts, application_parts);
    const int64_t in_sum = std::max(in_fleet, in_application);
    RC_ASSERT((sum.reports >= k && (sum.reports == in_sum || (in_sum == 0 && sum.level == 2))));
    RC_ASSERT(sum.stands_for >= sum.reports);
    for (const Subcohort& source : sum.application.subcohorts)
      RC_ASSERT((source.cohort.application == sum.cohort.application && source.reach >= sum.level));
    total += in_fleet;
  }
  for (const auto& [carried, sources] : plan.carried) {
    RC_ASSERT(ReportsIn(sources, counts, application_parts) == plan.left.reports.at(carried));
    RC_ASSERT((carried.level > 0 && carried.level <= carried.reach));
  }
  RC_ASSERT((total == new_reports && plan.withheld_reports < k));
}

TEST(ReleasePlan, NothingSmallIsReleasedAndNoPartIsLostOrReleasedTwice) {
  EXPECT_TRUE(rc::check([](const std::vector<std::vector<uint8_t>>& periods) {
    const int64_t k = *rc::gen::inRange(1, 12);
    const profile::Layout& layout = profile::Layout::Find(*rc::gen::element("standard", "compact"));
    Counts counts;
    for (protocol::Period period = 0; period < std::ssize(periods); ++period) {
      for (const uint8_t report : periods[period])
        ++counts.reports[SubcohortNumber(report % 32, report % 3)];
      const ReleasePlan plan = PlanExactly(counts, k, layout, period);
      CheckPlan(plan, counts, k, std::ssize(periods[period]));
      counts = plan.left;
      RC_ASSERT((period % 30 != 29 || (counts.reports.empty() && counts.unreleased.empty())));
    }
  }));
}

TEST(ReleasePlan, ExactlyKIsEnough) {
  const ReleasePlan plan = PlanExactly({{{SubcohortNumber(2), 20}, {SubcohortNumber(3), 19}}}, 20,
                                       profile::Layout::Full());
  ASSERT_EQ(plan.sums.size(), 1);
  EXPECT_EQ(plan.sums[0].cohort, SubcohortNumber(2).cohort);
  EXPECT_EQ(plan.withheld_reports, 19);
}

TEST(ReleasePlan, ReportsWithoutKernelsGiveNoCoverToOthers) {
  for (const ApplicationId& kind : {protocol::kIdleApplication, protocol::kUntracedApplication}) {
    const ReleasePlan plan = PlanExactly({{{Subcohort{{kind, profile::GpuModel::FromId(1)}}, 19},
                                           {Subcohort{{kind, profile::GpuModel::FromId(2)}}, 1},
                                           {SubcohortNumber(2), 1}}},
                                         20, profile::Layout::Standard());
    ASSERT_EQ(plan.sums.size(), 1);
    EXPECT_EQ(plan.sums[0].cohort, (Cohort{kind, profile::GpuModel::Any()}));
    EXPECT_EQ(plan.withheld_reports, 1);
  }
}

// Each application sends the same in every period: so many reports that stay, and so many that may
// be carried to the end.
TEST(ReleasePlan, AnApplicationIsReleasedAtTheFirstLevelThatItFills) {
  Counts counts;
  std::vector<std::string> released;
  for (protocol::Period period = 0; period < 30; ++period) {
    counts.reports.insert({{SubcohortNumber(2), 20},  // On one model.
                           {SubcohortNumber(4), 10},  // On all models.
                           {SubcohortNumber(5), 10},
                           {SubcohortNumber(6, 1), 4},  // In six periods, standing for more.
                           {SubcohortNumber(6), 1},
                           {SubcohortNumber(8, 2), 1},     // In thirty.
                           {SubcohortNumber(10, 1), 3}});  // Never: it may not wait that long.
    const ReleasePlan plan = PlanExactly(counts, 20, profile::Layout::Standard(), period);
    counts = plan.left;
    for (const ReleasePlan::Sum& sum : plan.sums) {
      if (sum.level == 0 && period > 0) continue;
      released.push_back(fmt::format("{}: {} on {}, {} of {}", period, sum.cohort.application[0],
                                     sum.cohort.gpu.name(), sum.reports, sum.stands_for));
    }
  }
  EXPECT_THAT(released, testing::ElementsAre("0: 1 on unknown, 20 of 20", "0: 2 on any, 20 of 20",
                                             "5: 3 on any, 24 of 30", "11: 3 on any, 24 of 30",
                                             "17: 3 on any, 24 of 30", "23: 3 on any, 24 of 30",
                                             "29: 3 on any, 24 of 30", "29: 4 on any, 30 of 30"));
}

TEST(ReleasePlan, OnlyAnApplicationThatWasNamedGetsACountOfItsOtherReports) {
  Counts counts;
  ReleasePlan plan;
  for (protocol::Period period = 0; period < 30; ++period) {
    counts.reports.insert({{SubcohortNumber(2), period == 3 ? 20 : 2}, {SubcohortNumber(4), 2}});
    plan = PlanExactly(counts, 20, profile::Layout::Standard(), period);
    counts = plan.left;
  }
  ASSERT_EQ(plan.sums.size(), 1);
  EXPECT_EQ(plan.sums[0].cohort.application, ApplicationId{1});
  EXPECT_EQ(plan.sums[0].stands_for, 58);
  EXPECT_THAT(plan.sums[0].application.subcohorts, testing::IsEmpty());
}

TEST(ReleasePlan, DetailIsReleasedOnlyWhereItCanBeRead) {
  SeededRandom random(1);
  const ReleasePlan plan =
      PlanRelease({.guarantee = protocol::Guarantee()}, 0,
                  {{{SubcohortNumber(2), 1000}, {SubcohortNumber(4), 200}}}, random);
  ASSERT_EQ(plan.sums.size(), 3);
  EXPECT_THAT(plan.sums[0].fleet.subcohorts, testing::ElementsAre(SubcohortNumber(4)));
  EXPECT_THAT(plan.sums[1].fleet.subcohorts, testing::ElementsAre(SubcohortNumber(2)));
  EXPECT_THAT(plan.sums[2].fleet.subcohorts, testing::IsEmpty());
  EXPECT_THAT(plan.sums[2].application.subcohorts, testing::ElementsAre(SubcohortNumber(4)));
}

TEST(CatalogMatcher, ANameBeatsACloserDiscovery) {
  const CatalogMatcher matcher({{{1}, Altered(FingerprintOf(1), 0, 80)}, {{9}, Fingerprint()}},
                               {{{2}, FingerprintOf(1)}, {{3}, FingerprintOf(3)}});
  EXPECT_EQ(matcher.Match(FingerprintOf(1)), ApplicationId{1});
  EXPECT_EQ(matcher.Match(FingerprintOf(3)), ApplicationId{3});
  EXPECT_EQ(matcher.Match(FingerprintOf(4)), std::nullopt);
  // No catalog entry can claim the reports of private applications.
  EXPECT_EQ(matcher.Match(Fingerprint()), protocol::kOtherApplication);
  EXPECT_EQ(matcher.Match(Fingerprint::Idle()), protocol::kIdleApplication);
  EXPECT_EQ(matcher.Match(Fingerprint::Untraced()), protocol::kUntracedApplication);
}

TEST(Discovery, NeedsKReportsOfOneApplication) {
  SeededRandom random(1);
  const CatalogMatcher none({}, {});
  UnmatchedCounts unmatched;
  unmatched[0] = {
      {FingerprintOf(1), 3}, {Altered(FingerprintOf(1), 0, 40), 2}, {FingerprintOf(2), 4}};
  const auto found = DiscoverApplications(unmatched, none, {.min_cohort = 5}, random);
  ASSERT_EQ(found.size(), 1);
  EXPECT_EQ(found[0].fingerprint, FingerprintOf(1));
  unmatched[0] = {{FingerprintOf(1), 20}, {FingerprintOf(2), 120}};
  const auto noised =
      DiscoverApplications(unmatched, none, {.guarantee = protocol::Guarantee()}, random);
  ASSERT_EQ(noised.size(), 1);
  EXPECT_EQ(noised[0].fingerprint, FingerprintOf(2));
}

TEST(Discovery, ALongerBucketFindsOnlyWhatIsStillUnknown) {
  SeededRandom random(1);
  UnmatchedCounts unmatched;
  unmatched[0] = {{FingerprintOf(1), 5}};
  unmatched[1] = {{FingerprintOf(1), 9}, {FingerprintOf(2), 9}, {FingerprintOf(3), 9}};
  const auto found = DiscoverApplications(unmatched, CatalogMatcher({{{7}, FingerprintOf(2)}}, {}),
                                          {.min_cohort = 5}, random);
  ASSERT_EQ(found.size(), 2);
  EXPECT_EQ(found[1].fingerprint, FingerprintOf(3));
}

}  // namespace
}  // namespace penrose::privacy
