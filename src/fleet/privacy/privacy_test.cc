#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <set>

#include "fleet/privacy/cohorts.h"
#include "fleet/privacy/threshold.h"
#include "support/keys.h"

namespace penrose::privacy {
namespace {

using profile::Fingerprint;
using protocol::ApplicationId;
using protocol::Cohort;
using test::Altered;
using test::FingerprintOf;

Cohort CohortNumber(uint8_t number) {
  return CohortOf({static_cast<uint8_t>(number / 2)}, profile::GpuModel::FromId(number % 2));
}

ReleasePlan PlanRelease(const std::map<Cohort, int64_t>& reports, int64_t k) {
  SeededRandom random(1);
  return ReleasePlanner({.min_cohort = k}, random).Plan(reports);
}

TEST(Threshold, NothingSmallIsReleasedAndNoReportIsLostOrReleasedTwice) {
  EXPECT_TRUE(rc::check([](const std::vector<uint8_t>& reports) {
    const int64_t k = *rc::gen::inRange(1, 12);
    std::map<Cohort, int64_t> counts;
    for (const uint8_t report : reports) ++counts[CohortNumber(report % 10)];
    const ReleasePlan plan = PlanRelease(counts, k);
    std::set<Cohort> used;
    int64_t total = plan.withheld_reports;
    for (const auto& entry : plan.sums) {
      int64_t in_parts = 0;
      for (const Cohort& part : entry.second.parts) {
        RC_ASSERT(used.insert(part).second);
        RC_ASSERT((part == entry.first || (counts[part] < k && entry.first == CohortNumber(0))));
        in_parts += counts[part];
      }
      RC_ASSERT((in_parts == entry.second.reports && in_parts >= k));
      total += in_parts;
    }
    RC_ASSERT((total == std::ssize(reports) && plan.withheld_reports < k));
  }));
}

TEST(Threshold, ExactlyKIsEnough) {
  const ReleasePlan plan = PlanRelease({{CohortNumber(2), 20}, {CohortNumber(3), 19}}, 20);
  ASSERT_EQ(plan.sums.size(), 1);
  EXPECT_EQ(plan.sums.begin()->first, CohortNumber(2));
  EXPECT_EQ(plan.withheld_reports, 19);
}

TEST(Threshold, ReportsWithoutKernelsGiveNoCoverToOthers) {
  for (const ApplicationId& kind : {protocol::kIdleApplication, protocol::kUntracedApplication}) {
    const ReleasePlan plan = PlanRelease({{CohortOf(kind, profile::GpuModel::FromId(1)), 19},
                                          {CohortOf(kind, profile::GpuModel::FromId(2)), 1},
                                          {CohortNumber(2), 1}},
                                         20);
    ASSERT_EQ(plan.sums.size(), 1);
    EXPECT_EQ(plan.sums.begin()->first, (Cohort{kind, profile::GpuModel::Any()}));
    EXPECT_EQ(plan.withheld_reports, 1);
  }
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
  const auto found = DiscoverApplications(
      {{FingerprintOf(1), 3}, {Altered(FingerprintOf(1), 0, 40), 2}, {FingerprintOf(2), 4}},
      {.min_cohort = 5}, random);
  ASSERT_EQ(found.size(), 1);
  EXPECT_EQ(found[0].fingerprint, FingerprintOf(1));
  const auto noised = DiscoverApplications({{FingerprintOf(1), 20}, {FingerprintOf(2), 100}},
                                           {.guarantee = protocol::Guarantee()}, random);
  ASSERT_EQ(noised.size(), 1);
  EXPECT_EQ(noised[0].fingerprint, FingerprintOf(2));
}

}  // namespace
}  // namespace penrose::privacy
