#include "fleet/roles/collector/results.h"

#include "fleet/profile/report_parts.h"
#include "support/fixtures.h"
#include "support/keys.h"

namespace penrose::collector {
namespace {

using profile::Activity;
using testing::DoubleNear;
using testing::Pair;

// An exact task with a ladder. In each of the periods 6 to 11, 20 GPUs run a traced job of class 0
// for a quarter of the period, and 20 one of class 1 for as long. Only the first is an application
// with a release: one carried sum, which holds a quarter of its reports. 60 more GPUs run untraced
// jobs all the time, three quarters of which were not drawn.
class PooledLadder : public testing::Test {
 protected:
  static profile::ReportParts PartsOf(const profile::HeldTime& held,
                                      std::optional<size_t> kernel_class) {
    const profile::Layout& layout = profile::Layout::Standard();
    profile::Profile slots(layout.slots());
    profile::SetActivity(layout, held, 1, slots);
    if (kernel_class) layout.Named("time").In(slots)[*kernel_class] = test::kMass;
    return profile::PartsOf(layout, slots);
  }

  static profile::Profile Sum(int64_t copies, profile::Profile first,
                              const profile::Profile& second = {}) {
    for (size_t slot = 0; slot < first.size(); ++slot)
      first[slot] = copies * (first[slot] + (second.empty() ? 0 : second[slot]));
    return first;
  }

  static std::vector<CohortResult> ResultsOf(protocol::Period period) {
    const auto any = profile::GpuModel::Any();
    const auto named = PartsOf(profile::HeldTime::Only(Activity::kTraced, 0.25), 0);
    const auto rare = PartsOf(profile::HeldTime::Only(Activity::kTraced, 0.25), 1);
    std::vector<CohortResult> results = {
        {period, {protocol::kOtherApplication, any}, 40, Sum(20, named.fleet, rare.fleet)},
        {period,
         {protocol::kUntracedApplication, any},
         60,
         Sum(60, PartsOf({{0, 0, 0.75, 0.25}}, {}).fleet)}};
    if (period == 11)
      results.push_back({period, {{1}, any}, 30, {}, "", Sum(30, named.application), 1, 120});
    if (period == 29) results.push_back({period, {{1}, any}, 20, {}, "", {}, 2, 20});
    return results;
  }

  static std::map<std::string, double> DaysByName(const Results& results) {
    std::map<std::string, double> days;
    for (const Pool& pool : results.by_name) days[pool.name] = pool.gpu_hours / 24;
    return days;
  }

  Archive archive{
      test::NewTask(protocol::TaskParameters()), {{{1}, "named"}}, {6, 7, 8, 9, 10, 11}, ResultsOf};
};

TEST_F(PooledLadder, RowsAddUpToTheFleetAndJobsThatWereNotDrawnAreEstimated) {
  const Results results = PoolResults(archive, archive.periods);
  EXPECT_DOUBLE_EQ(results.fleet.gpu_hours / 24, 420);
  EXPECT_THAT(DaysByName(results), testing::ElementsAre(Pair("named", DoubleNear(165, 1e-9)),
                                                        Pair("other", DoubleNear(165, 1e-9)),
                                                        Pair("untraced", DoubleNear(90, 1e-9))));
  EXPECT_DOUBLE_EQ(results.fleet.time_by_class[0].share, 0.5);
  const Pool& named = results.by_name.at(0);
  EXPECT_EQ(std::tuple(named.reports, named.measured_by.at("time"), named.periods),
            std::tuple(120, 30, 6));
  EXPECT_EQ(named.time_by_class[0].share, 1);
  const Pool& other = results.by_name.at(1);
  EXPECT_EQ(other.reports, 120);
  EXPECT_NEAR(other.time_by_class[1].share, 1, 1e-9);
}

TEST_F(PooledLadder, ACountAddsTheHoursOfReportsThatNoSumStandsFor) {
  archive.periods.push_back(29);
  EXPECT_THAT(DaysByName(PoolResults(archive, archive.periods)),
              testing::ElementsAre(Pair("named", DoubleNear(192.5, 1e-9)),
                                   Pair("other", DoubleNear(192.5, 1e-9)),
                                   Pair("untraced", DoubleNear(105, 1e-9))));
}

TEST_F(PooledLadder, AnApplicationWithSumsOfItsOwnHasExactlyItsTime) {
  archive.results_of = [](protocol::Period period) {
    const auto parts = PartsOf(profile::HeldTime::Only(Activity::kTraced, 1), 0);
    std::vector<CohortResult> results = ResultsOf(period);
    results.push_back(
        {period, {{1}}, 20, Sum(20, parts.fleet), "", Sum(20, parts.application), 0, 20});
    return results;
  };
  EXPECT_THAT(
      DaysByName(PoolResults(archive, {6})),
      testing::ElementsAre(Pair("named", DoubleNear(50, 1e-9)), Pair("other", DoubleNear(25, 1e-9)),
                           Pair("untraced", DoubleNear(15, 1e-9))));
}

TEST_F(PooledLadder, SharesStayValidWhereTheFleetPartsWereWithheld) {
  archive.results_of = [](protocol::Period period) {
    std::vector<CohortResult> results = ResultsOf(period);
    std::erase_if(
        results, [](const CohortResult& result) { return result.level == 0 && result.period > 6; });
    return results;
  };
  const Results results = PoolResults(archive, archive.periods);
  EXPECT_DOUBLE_EQ(results.by_name.at(0).traced_share.value_or(Estimate()).share, 1);
  EXPECT_DOUBLE_EQ(results.by_name.at(0).gpu_hours_share + results.by_name.at(1).gpu_hours_share,
                   1);
}

TEST_F(PooledLadder, ACarriedSumCountsOnlyInASpanThatHoldsItsBucket) {
  EXPECT_THAT(DaysByName(PoolResults(archive, {9, 10, 11})),
              testing::ElementsAre(Pair("other", DoubleNear(165, 1e-9)),
                                   Pair("untraced", DoubleNear(45, 1e-9))));
  // The fleet began within the bucket.
  archive.periods = {9, 10, 11};
  EXPECT_TRUE(DaysByName(PoolResults(archive, archive.periods)).contains("named"));
}

}  // namespace
}  // namespace penrose::collector
