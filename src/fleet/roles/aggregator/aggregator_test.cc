#include "common/base/parallel.h"
#include "fleet/roles/aggregator/fixture_test.h"

namespace penrose::aggregator {
namespace {

using protocol::Report;
using test::FingerprintOf;
using test::kMass;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;
using testing::StartsWith;

class AggregatorTest : public EitherDatabase {
 protected:
  std::vector<Verdict> AddAtOnce(std::vector<CheckedReport> batch) {
    std::vector<const CheckedReport*> arrivals;
    for (CheckedReport& arrival : batch) {
      arrival.parts.fleet = task.scheme().Accept(arrival.report.profile, arrival.report.id, {});
      arrivals.push_back(&arrival);
    }
    ClockReading now;
    return instance->periods.Add(arrivals, now);
  }
};
RUN_ON_BOTH_DATABASES(AggregatorTest);

TEST_P(AggregatorTest, ConcurrentReportsAndRetriesAtTwoAggregatorsCountOnceEach) {
  StartAnew(test::NewEncryptedTask());
  std::vector<Report> reports;
  for (size_t i = 0; i < 60; ++i) reports.push_back(NewReport(1, i % 12));
  Instance second(*this);
  ParallelFor(
      240,
      [&](size_t i) {
        EXPECT_EQ((i % 2 == 0 ? *instance : second).Answer(reports[i / 4]), "accepted");
      },
      16);
  Restart();
  EXPECT_EQ(Answer(reports[0]), "accepted");
  EXPECT_THAT(Close(), ElementsAre(Pair(kFirst, 60)));
  EXPECT_THAT(task.layout().Named("kernel_duration").In(last_sum), testing::Each(5 * kMass));
}

TEST_P(AggregatorTest, EachReportOfABatchHasItsOwnVerdict) {
  using enum Verdict;
  protocol::TaskParameters parameters = test::SmallParameters();
  parameters.needs_tokens = true;
  parameters.max_reports = 5;
  StartAnew(parameters);
  const CheckedReport first{NewReport(1), {1}};
  CheckedReport thief{NewReport(1), {1}};
  CheckedReport early{NewReport(1), {2}};
  ++early.report.period;
  EXPECT_THAT(AddAtOnce({first, early, thief, first, thief, {NewReport(1), {3}}}),
              ElementsAre(kCounted, kNotOpen, kTokenSpent, kRepeated, kTokenSpent, kCounted));
  thief.nonce = {4};
  EXPECT_THAT(
      AddAtOnce({thief, {NewReport(1), {5}}, {NewReport(1), {6}}, {NewReport(1), {7}}, first}),
      ElementsAre(kCounted, kCounted, kCounted, kPeriodFull, kRepeated));
  EXPECT_THAT(Close(), ElementsAre(Pair(kFirst, 5)));
}

TEST_P(AggregatorTest, BatchesOfManyCohortsAddEachReportToItsOwn) {
  std::vector<protocol::CatalogEntry> catalog;
  Cohorts expected;
  for (uint8_t application = 1; application <= 50; ++application) {
    catalog.push_back({{application}, FingerprintOf(application)});
    expected[protocol::DefaultName({application})] = 3 + (application % 2);
  }
  Name(catalog);
  for (int round = 0; round < 4; ++round) {
    std::vector<CheckedReport> batch;
    for (int application = 1; application <= 50; application += round == 3 ? 2 : 1)
      batch.push_back({NewReport(application)});
    EXPECT_THAT(AddAtOnce(batch), testing::Each(Verdict::kCounted));
  }
  EXPECT_EQ(Close(), expected);
}

TEST_P(AggregatorTest, APeriodTakesReportsUntilItsGraceTimeIsOver) {
  storage.grace_seconds = 5;
  Restart();
  Send(1, 2);
  const Report late = NewReport(1);
  Pass(54);
  EXPECT_EQ(ReleaseAfter(-1), std::nullopt);
  EXPECT_THAT(Answer(NewReport(1)), StartsWith("425"));
  EXPECT_EQ(Answer(late), "accepted");
  Pass(1);
  EXPECT_THAT(CohortsAfter(-1), ElementsAre(Pair(kFirst, 3)));
}

TEST_P(AggregatorTest, OnlyTheDatabasesClockClosesAPeriod) {
  Send(1, 3);
  clock.Advance(1000);
  // A file's clock is the process's.
  EXPECT_EQ(ReleaseAfter(-1).has_value(), !IsPostgres());
}

TEST_P(AggregatorTest, BeyondTheLimitsTheSmallestCohortsAndClustersStayInOther) {
  storage.max_cohorts = 1;
  storage.max_discovered = 1;
  Restart();
  Send(2, 3);
  Send(1, 4);
  Send(7, 3);
  Send(8, 4);
  EXPECT_THAT(Close(), ElementsAre(Pair(kFirst, 4), Pair("other", 10)));
  Send(7, 5);
  Send(8, 3);
  EXPECT_THAT(Close(), ElementsAre(Pair(StartsWith("app-"), 3), Pair("other", 5)));
}

TEST_P(AggregatorTest, SmallCohortsJoinOtherOrAreWithheld) {
  Send(1, 3);
  Send(2, 2);
  EXPECT_THAT(Close(), ElementsAre(Pair(kFirst, 3)));
  Send(1, 2);
  Send(2, 2);
  Send(9, 1);
  EXPECT_THAT(Close(), ElementsAre(Pair("other", 5)));
  Send(1, 2);
  EXPECT_THAT(Close(), ElementsAre());
}

TEST_P(AggregatorTest, EachGpuModelMustReachKAlone) {
  Send(1, 2);
  Report report = NewReport(1);
  report.gpu = profile::GpuModel::FromDeviceName("H100");
  EXPECT_EQ(Answer(report), "accepted");
  EXPECT_THAT(Close(), ElementsAre(Pair("other", 3)));
}

TEST_P(AggregatorTest, AReleaseComesOnlyAtTheCloseAndNeverChanges) {
  Send(1, 3);
  const Report late = NewReport(1);
  Pass(49);
  EXPECT_EQ(ReleaseAfter(-1), std::nullopt);
  Pass(1);
  const std::optional<Bytes> release = ReleaseAfter(-1);
  ASSERT_NE(release, std::nullopt);
  EXPECT_THAT(Answer(late), StartsWith("410 period 999 is closed"));
  Pass(-50);
  Restart();
  EXPECT_THAT(Answer(late), StartsWith("410"));
  EXPECT_EQ(ReleaseAfter(-1), release);
}

TEST_P(AggregatorTest, UnknownApplicationsAreDiscoveredForTheNextPeriod) {
  Send(7, 3);
  Send(8, 2);
  EXPECT_THAT(Close(), ElementsAre(Pair("other", 5)));
  Send(7, 4);
  Send(8, 3);
  const Cohorts second = Close();
  ASSERT_THAT(second, ElementsAre(Pair(StartsWith("app-"), 4), Pair("other", 3)));
  // The collector's own entries come and go without touching it.
  Name({});
  Restart();
  Send(7, 3);
  EXPECT_THAT(Close(), ElementsAre(Pair(second.begin()->first, 3)));
}

TEST_P(AggregatorTest, APeriodKeepsTheCatalogThatItOpenedWith) {
  Send(1, 2);
  Name({{{5}, FingerprintOf(1)}});
  Restart();
  Send(1, 2);
  EXPECT_THAT(Close(), ElementsAre(Pair(kFirst, 4)));
  Send(1, 3);
  EXPECT_THAT(Close(), ElementsAre(Pair("app-050000000000", 3)));
}

TEST_P(AggregatorTest, ARefusalNamesItsCauseAndLeavesNoTrace) {
  StartAnew(test::NewEncryptedTask());
  Send(1, 2);
  const Report good = NewReport(1);
  const auto refusal_after = [&](const auto& change) {
    Report report = good;
    change(report);
    return Answer(report);
  };
  EXPECT_THAT(refusal_after([](Report& r) { r.task[0] ^= 1; }),
              StartsWith("403 the report is for another task"));
  EXPECT_THAT(refusal_after([](Report& r) { r.scheme = 9; }),
              StartsWith("400 the report uses the unknown encryption scheme 9"));
  EXPECT_THAT(refusal_after([](Report& r) { ++r.period; }), StartsWith("425"));
  EXPECT_THAT(refusal_after([](Report& r) { r.period = INT64_MIN; }), StartsWith("410"));
  EXPECT_THAT(refusal_after([](Report& r) { r.profile.pop_back(); }),
              HasSubstr("767 bytes, not 768"));
  EXPECT_THAT(refusal_after([](Report& r) { r.profile.assign(768, 0xFF); }),
              HasSubstr("out of range"));
  EXPECT_THAT(refusal_after([](Report& r) { r.token = {1}; }), HasSubstr("has a token"));
  EXPECT_THAT(refusal_after([](Report& r) { r.gpu = profile::GpuModel::Any(); }),
              HasSubstr("no single GPU model"));
  EXPECT_EQ(Answer(good), "accepted");
  EXPECT_THAT(Close(), ElementsAre(Pair(kFirst, 3)));
}

TEST_P(AggregatorTest, TheLimitOnReportsIsEnforcedAndTheDatabaseKeepsToOneTask) {
  protocol::TaskParameters parameters = test::SmallParameters();
  parameters.max_reports = 3;
  instance.reset();
  task = test::NewTask(parameters);
  EXPECT_ERROR(Restart(), "another task");
  StartAnew(parameters);
  Send(1, 3);
  EXPECT_THAT(Answer(NewReport(2)), StartsWith("429"));
}

TEST_P(AggregatorTest, AJunkCiphertextSpoilsOnlyItsOwnCohort) {
  StartAnew(test::NewEncryptedTask());
  Send(1, 3);
  for (int i = 0; i < 3; ++i) {
    Report junk = NewReport(2);
    std::ranges::fill(junk.profile, 1);
    EXPECT_EQ(Answer(junk), "accepted");
  }
  Pass(100);
  const auto sums = protocol::Release::Decode(task, ReleaseAfter(-1).value_or(Bytes())).sums;
  ASSERT_EQ(sums.size(), 2);
  EXPECT_EQ(test::Open(task, sums[0].profile)[0], 3 * kMass);
  EXPECT_THROW(test::Open(task, sums[1].profile), Error);
}

TEST_P(AggregatorTest, AReportThatTheSchemeFailsOnCountsOnceWhenSentAgain) {
  using test::SchemeFailure;
  Send(1, 2);
  const Report report = NewReport(1);
  for (const auto& [step, answer] : {std::pair(SchemeFailure::kAccept, "400 the scheme was told"),
                                     std::pair(SchemeFailure::kAdd, "503")}) {
    const SchemeFailure failure(step);
    EXPECT_THAT(Answer(report), StartsWith(answer));
  }
  EXPECT_EQ(Answer(report), "accepted");
  EXPECT_THAT(Close(), ElementsAre(Pair(kFirst, 3)));
}

TEST_P(AggregatorTest, ASumIsNeverReleasedWithoutItsNoise) {
  using test::SchemeFailure;
  protocol::TaskParameters parameters = test::SmallParameters();
  parameters.guarantee = {100, 0.01};
  StartAnew(parameters);
  Send(1, 20);
  Pass(100);
  for (const SchemeFailure::Step step : {SchemeFailure::kAddNoise, SchemeFailure::kRelease}) {
    const SchemeFailure failure(step);
    EXPECT_ERROR(Maintain(), "told to fail");
    EXPECT_EQ(instance->periods.ReleaseAfter(-1), std::nullopt);
  }
  const auto sums = protocol::Release::Decode(task, ReleaseAfter(-1).value_or(Bytes())).sums;
  const profile::Profile opened = test::Open(task, sums.at(0).profile);
  EXPECT_NEAR(task.layout().Named("activity").ToReports(opened[0]), 20, 4);
  EXPECT_LT(std::ranges::count(opened, 0), 3);
}

TEST_P(AggregatorTest, EarlierSumsIdsAndUnmatchedFingerprintsAreNotKept) {
  StartAnew(test::NewEncryptedTask());
  const Report report = NewReport(7);
  EXPECT_EQ(Answer(report), "accepted");
  const std::unique_ptr<schemes::Sum> alone = task.scheme().NewSum();
  alone->Add(report.profile);
  const Bytes saved = alone->Save();
  const ByteView single = std::span(saved).last(100);
  EXPECT_TRUE(IsKept(single));
  Send(8, 1);
  Maintain();
  EXPECT_FALSE(IsKept(single));

  EXPECT_TRUE(IsKept(report.id) && IsKept(report.fingerprint.Encode()));
  Pass(100);
  Maintain();
  EXPECT_FALSE(IsKept(report.id) || IsKept(report.fingerprint.Encode()));
}

TEST_P(AggregatorTest, ATokenAdmitsOneReportAndIsForgottenAtTheClose) {
  protocol::TaskParameters parameters = test::SmallParameters();
  parameters.needs_tokens = true;
  StartAnew(parameters);
  Report report = NewReport(1);
  EXPECT_THAT(Answer(report), StartsWith("401 the report has no token"));
  const protocol::Token token = test::NewToken(task, report.period);
  report.token = token.Encode();
  is_issuer_down = true;
  EXPECT_THAT(Answer(report), StartsWith("503"));
  is_issuer_down = false;
  EXPECT_EQ(Answer(report), "accepted");
  EXPECT_EQ(Answer(report), "accepted");
  report.id[0] ^= 1;
  EXPECT_THAT(Answer(report), StartsWith("409"));
  EXPECT_TRUE(IsKept(token.nonce));
  Pass(100);
  Maintain();
  EXPECT_FALSE(IsKept(token.nonce));
  ++report.period;
  EXPECT_THAT(Answer(report), StartsWith("401 the token is for another task or period"));
}

TEST_P(AggregatorTest, ReleasesAndFingerprintsGoWhenTheirRetentionHasPassed) {
  const Report late = NewReport(7);
  Send(7, 3);
  Send(8, 3);
  Close();
  const auto pass = [&](int64_t seconds) {
    Pass(seconds);
    Maintain();
  };
  pass(400);
  EXPECT_NE(ReleaseAfter(-1), std::nullopt);
  pass(100);
  EXPECT_EQ(ReleaseAfter(-1), std::nullopt);
  // Its release keeps it for longer.
  Send(8, 3);
  Name({});
  pass(400);
  EXPECT_TRUE(IsKept(FingerprintOf(7).Encode()));
  pass(100);
  EXPECT_FALSE(IsKept(FingerprintOf(7).Encode()) || IsKept(FingerprintOf(1).Encode()));
  Send(7, 3);
  Send(8, 3);
  EXPECT_THAT(Close(), ElementsAre(Pair(StartsWith("app-"), 3), Pair("other", 3)));
  Pass(100'050 - clock.Now());
  EXPECT_THAT(Answer(late), StartsWith("410"));
}

}  // namespace
}  // namespace penrose::aggregator
