#include "fleet/dashboard/query.h"

#include "support/fixtures.h"
#include "support/keys.h"

namespace penrose::dashboard {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

// Periods of six hours, from 1970-01-02 on, with `reports` of one application in each.
collector::Archive ArchiveOf(int64_t periods, int64_t reports,
                             std::optional<protocol::Guarantee> guarantee = {}) {
  const profile::Layout* layout = &profile::Layout::Compact();
  collector::Archive archive{
      test::NewTask({.layout = layout, .period_seconds = 21600, .guarantee = guarantee})};
  for (int64_t i = 0; i < periods; ++i) archive.periods.push_back(4 + i);
  archive.results_of = [=](protocol::Period period) {
    return std::vector<collector::CohortResult>{
        {period, {{1}}, reports, profile::Profile(layout->slots())}};
  };
  return archive;
}

std::vector<protocol::Period> PeriodsFor(const Query::Fields& fields) {
  const collector::Archive archive = ArchiveOf(8, 1000);
  return Query(fields, archive).Periods(archive);
}

TEST(Query, ADateIncludesItsDayAndATimeEndsASpan) {
  EXPECT_THAT(PeriodsFor({{"from", "1970-01-03"}, {"to", "1970-01-03"}}),
              ElementsAre(8, 9, 10, 11));
  EXPECT_THAT(PeriodsFor({{"from", "1970-01-02T07:00"}, {"to", "1970-01-02T18:00:00Z"}}),
              ElementsAre(5, 6));
  EXPECT_THAT(PeriodsFor({{"to", "6"}, {"last", "2"}}), ElementsAre(5, 6));
  EXPECT_THAT(PeriodsFor({{"from", "2026-01-01"}}), IsEmpty());
  EXPECT_EQ(PeriodsFor({{"last", ""}, {"unknown", "1"}}).size(), 8);
}

TEST(Query, NonsenseIsNamed) {
  for (const char* time : {"2026-02-31", "2026-1-1", "2026-01-01T25:00", "-1", "yesterday",
                           "2026-01-01T08:00+01:00", "1969-12-31", "99999999999999999999"})
    EXPECT_ERROR(PeriodsFor({{"from", time}}), "from takes a period's number");
  EXPECT_ERROR(PeriodsFor({{"from", "9"}, {"to", "8"}}), "ends before it starts");
  EXPECT_ERROR(PeriodsFor({{"last", "0"}}), "last takes a whole number");
  EXPECT_ERROR(PeriodsFor({{"before", "1..x"}}), "before takes");
  EXPECT_ERROR(PeriodsFor({{"group", "owner"}}), "group takes");
  EXPECT_ERROR(PeriodsFor({{"group", "gpu"}, {"application", "a"}}), "pools all");
}

TEST(Query, ComparesHalvesUnlessTold) {
  const collector::Archive archive = ArchiveOf(8, 1000);
  const auto compared = [&](const Query::Fields& fields) {
    const Spans spans = Query(fields, archive).Spans(archive);
    return std::array{spans.before, spans.after};
  };
  EXPECT_THAT(compared({{"to", "8"}}), ElementsAre(ElementsAre(5, 6), ElementsAre(7, 8)));
  EXPECT_THAT(compared({{"to", "7"}, {"last", "1"}}), ElementsAre(ElementsAre(6), ElementsAre(7)));
  EXPECT_THAT(compared({{"after", "6"}}), ElementsAre(ElementsAre(4, 5), ElementsAre(6)));
  EXPECT_THAT(compared({{"to", "4"}}), ElementsAre(IsEmpty(), ElementsAre(4)));
  EXPECT_THAT(compared({{"before", "..5"}, {"after", "9"}}),
              ElementsAre(ElementsAre(4, 5), ElementsAre(9)));
  EXPECT_THAT(compared({{"before", "9.."}, {"after", "6.."}, {"as_of", "7"}}),
              ElementsAre(IsEmpty(), ElementsAre(6, 7)));
}

TEST(ReadablePeriods, AreMoreForSmallerCohorts) {
  EXPECT_THAT(ReadablePeriods(ArchiveOf(0, 0)), IsEmpty());
  EXPECT_THAT(ReadablePeriods(ArchiveOf(8, 5000)), ElementsAre(10, 11));
  EXPECT_EQ(ReadablePeriods(ArchiveOf(100, 110)).size(), 23);
  EXPECT_EQ(ReadablePeriods(ArchiveOf(900, 1)).size(), 90 * 4);

  const collector::Archive noised = ArchiveOf(400, 200, protocol::Guarantee{.epsilon = 1});
  const auto error_of = [&](size_t periods) {
    return privacy::kZ95 * privacy::ClassSigmaOf(noised.task.parameters()) / 200 /
           std::sqrt(periods);
  };
  const size_t periods = ReadablePeriods(noised).size();
  EXPECT_LE(error_of(periods), 0.02);
  EXPECT_GT(error_of(periods - 1), 0.02);
}

}  // namespace
}  // namespace penrose::dashboard
