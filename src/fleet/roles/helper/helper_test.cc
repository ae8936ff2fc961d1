// The helper's own state, on both databases. simulation/collusion_test.cc has what it refuses to a
// dishonest aggregator.

#include "fleet/roles/helper/helper.h"

#include "support/fixtures.h"
#include "support/keys.h"
#include "support/postgres.h"

namespace penrose::helper {
namespace {

using protocol::Part;
using protocol::Period;
using testing::ElementsAre;
using testing::HasSubstr;

// Periods last 100 s, and k is 1. Period 990, which starts a longest bucket, is open at first.
class HelperTest : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    Open(990);
    UseNewDatabase();
    Restart();
  }

  void Open(Period period) {
    clock.Advance(task.StartOf(period + 1) + 50 - clock.Now());
    if (GetParam() == "postgres") test::Postgres::Shared().SetClock(clock.Now());
  }

  void UseNewDatabase() {
    helper.reset();
    place.database = GetParam() == "postgres"
                         ? test::Postgres::Shared().NewSchema()
                         : db::Location(folder.path() / fmt::format("{}.db", ++files));
  }

  void Restart() {
    helper.reset();
    helper =
        std::make_unique<Helper>(task, test::HelperKey(), place,
                                 Helper::Environment{&clock, &random, &metrics}, Log::Silent());
  }

  protocol::Verification NewReport(protocol::Level reach, uint8_t id) {
    protocol::Report report{.period = task.OpenPeriod(clock.Now()), .id = {id}, .reach = reach};
    SealParts(task, PartsOf(task.layout(), profile::Profile(task.layout().slots())), random,
              report);
    protocol::Verification verification{protocol::ReportShare::Of(report)};
    for (const Part part : task.parameters().parts()) {
      verification.verifier_shares[part] =
          task.scheme(part).Accept(report[part], report.id, verify_key).verifier_share;
    }
    return verification;
  }

  std::vector<int> Verify(const std::vector<protocol::Verification>& reports) const {
    std::vector<int> statuses;
    for (const protocol::Outcome& outcome : helper->Verify(reports, verify_key))
      statuses.push_back(outcome.status);
    return statuses;
  }

  protocol::ReportKey Add(protocol::Level reach) {
    const protocol::Verification verification = NewReport(reach, ++last_id);
    EXPECT_THAT(Verify({verification}), ElementsAre(200));
    return {verification.report.period, verification.report.id};
  }

  // Ends the period. Says of each batch whether it got its share.
  std::vector<bool> Close(Period period, std::vector<protocol::Batch> batches = {}) {
    Open(std::max(period + 1, task.OpenPeriod(clock.Now())));
    std::vector<bool> are_given;
    for (const protocol::BatchShare& share : protocol::DecodeBatchShares(
             helper->Share(protocol::ShareRequest{period, std::move(batches)}.Encode(task))))
      are_given.push_back(!share.sealed.empty());
    return are_given;
  }

  int64_t CountKept() const {
    return Store(place.database, task.id())
        .database()
        .QueryInteger("SELECT (SELECT count(*) FROM reports) + (SELECT count(*) FROM carried)")
        .value_or(-1);
  }

  protocol::Task task = test::NewEncryptedTask(
      {.period_seconds = 100, .min_cohort = 1, .scheme = &schemes::FindScheme("prio3")});
  TemporaryFolder folder;
  Path backup = folder.path() / "backup";
  storage::Place place{.release_mark = folder.path() / "mark"};
  int files = 0;
  uint8_t last_id = 0;
  ManualClock clock{0};
  SystemRandom random;
  Bytes verify_key = random.Draw(32);
  net::Metrics metrics;
  std::unique_ptr<Helper> helper;
};

INSTANTIATE_TEST_SUITE_P(, HelperTest, testing::Values("sqlite", "postgres"),
                         [](const auto& each) { return each.param; });

// The aggregator could otherwise count the second, while the helper has the share of the first.
TEST_P(HelperTest, ARetryVerifiesAgainButAnotherReportWithItsIdDoesNot) {
  const protocol::Verification first = NewReport(0, 1);
  EXPECT_THAT(Verify({first, NewReport(0, 1), first}), ElementsAre(200, 422, 200));
  Restart();
  EXPECT_THAT(Verify({NewReport(0, 1), first}), ElementsAre(422, 200));
  EXPECT_EQ(CountKept(), 1);
  EXPECT_THAT(metrics.ToText(), HasSubstr("penrose_reports_total{outcome=\"repeated\"} 2"));
  Close(990);
  EXPECT_THAT(Verify({first}), ElementsAre(410));
}

TEST_P(HelperTest, APartIsKeptUntilItIsSpentOrItsReachEnds) {
  for (protocol::Level reach = 0; reach <= protocol::kLastLevel; ++reach) Add(reach);
  const protocol::ReportKey spent = Add(2);
  EXPECT_THAT(Close(990, {{Part::kApplication, 0, {spent}}}), ElementsAre(true));
  EXPECT_EQ(CountKept(), 2);
  Close(994);
  EXPECT_EQ(CountKept(), 2);
  Close(995);
  EXPECT_EQ(CountKept(), 1);
  Close(1019);
  EXPECT_EQ(CountKept(), 0);
}

TEST_P(HelperTest, APeriodIsAnsweredOnceItHasEndedAndThenAlwaysAlike) {
  const Bytes request = protocol::ShareRequest{990, {{Part::kFleet, 0, {Add(0)}}}}.Encode(task);
  EXPECT_ERROR(helper->Share(request), "period 990 has not ended");
  Open(991);
  const Bytes answer = helper->Share(request);
  Restart();
  EXPECT_EQ(helper->Share(request), answer);
}

TEST_P(HelperTest, ARestoreWithinThePeriodLosesOnlyLaterReports) {
  const protocol::ReportKey carried = Add(2);
  Close(990);
  const protocol::ReportKey before = Add(0);
  BackUp(StoreFormat(), place.database, task.id(), backup);
  const protocol::ReportKey after = Add(0);
  EXPECT_ERROR(Restore(task, place, backup, clock), "is in use");
  UseNewDatabase();
  EXPECT_EQ(Restore(task, place, backup, clock), 0);
  Restart();
  EXPECT_THAT(Close(991, {{Part::kFleet, 0, {before}}, {Part::kFleet, 0, {after}}}),
              ElementsAre(true, false));
  EXPECT_THAT(Close(995, {{Part::kApplication, 1, {carried}}}), ElementsAre(true));
}

TEST_P(HelperTest, ALaterRestoreWithholdsJustWhatMayHaveBeenReleased) {
  const protocol::ReportKey waiting = Add(2);
  Close(995);
  const protocol::ReportKey released = Add(2);
  BackUp(StoreFormat(), place.database, task.id(), backup);
  EXPECT_THAT(Close(996, {{Part::kApplication, 0, {released}}}), ElementsAre(true));
  UseNewDatabase();
  place.release_mark = folder.path() / "new mark";
  EXPECT_EQ(Restore(task, place, backup, clock), 1);
  Restart();
  EXPECT_ERROR(Close(996, {{Part::kApplication, 0, {released}}}), "never released twice");
  EXPECT_THAT(
      Close(1019, {{Part::kApplication, 2, {waiting}}, {Part::kApplication, 2, {released}}}),
      ElementsAre(true, false));
}

TEST_P(HelperTest, ADatabaseThatWasSetBackReleasesNothingAgain) {
  const protocol::ReportKey report = Add(1);
  BackUp(StoreFormat(), place.database, task.id(), backup);
  EXPECT_THAT(Close(990, {{Part::kApplication, 0, {report}}}), ElementsAre(true));
  Store store(place.database, task.id());
  db::Transaction transaction(store.database());
  LoadBackup(StoreFormat(), backup, task.id(), store.database());
  transaction.Commit();
  EXPECT_ERROR(Close(990, {{Part::kApplication, 0, {report}}}), "never released twice");
  EXPECT_THAT(Close(995, {{Part::kApplication, 1, {report}}}), ElementsAre(false));
}

TEST_P(HelperTest, ANewDatabaseTakesNoReportOfAPeriodThatMayHaveBeenReleased) {
  const protocol::Verification old = NewReport(0, 1);
  const protocol::Batch batch{.members = {{990, old.report.id}}};
  EXPECT_THAT(Verify({old}), ElementsAre(200));
  EXPECT_THAT(Close(990, {batch}), ElementsAre(true));
  UseNewDatabase();
  place.release_mark = folder.path() / "new mark";
  Restart();
  EXPECT_THAT(Verify({old, NewReport(0, 2)}), ElementsAre(410, 200));
  EXPECT_ERROR(Close(990, {batch}), "never released twice");
  EXPECT_THAT(metrics.ToText(), HasSubstr("penrose_batches_total{outcome=\"refused\"} 1"));
}

}  // namespace
}  // namespace penrose::helper
