#include "common/db/sqlite.h"
#include "fleet/roles/aggregator/backup.h"
#include "fleet/roles/aggregator/fixture_test.h"

namespace penrose::aggregator {
namespace {

using testing::ElementsAre;
using testing::Pair;
using testing::StartsWith;

class RecoveryTest : public EitherDatabase {
 protected:
  void TakeBackup() { BackUp(StoreFormat(), storage.database, task.id(), backup); }

  // On a new machine, which has no mark.
  int64_t RestoreElsewhere(bool in_postgres) {
    instance.reset();
    storage.database = NewDatabase(in_postgres);
    storage.release_mark += ".new";
    if (in_postgres) test::Postgres::Shared().SetClock(clock.Now());
    const int64_t withheld = Restore(task, storage, backup, clock);
    Restart();
    return withheld;
  }

  Path backup = folder.path() / "backup";
};
RUN_ON_BOTH_DATABASES(RecoveryTest);

TEST_P(RecoveryTest, ABackupCarriesEverythingToTheOtherDatabase) {
  Send(7, 3);
  Close();
  const std::optional<Bytes> release = ReleaseAfter(-1);
  const protocol::Report repeated = NewReport(1);
  EXPECT_EQ(Answer(repeated), "accepted");
  Send(1, 2);
  Send(7, 2);
  Send(8, 2);
  TakeBackup();
  EXPECT_EQ(RestoreElsewhere(!IsPostgres()), 0);
  EXPECT_EQ(ReleaseAfter(-1), release);
  EXPECT_EQ(Answer(repeated), "accepted");
  Send(7, 2);
  Send(8, 1);
  test::Postgres::Shared().SetClock(clock.Now() + 100);
  EXPECT_THAT(Close(), testing::UnorderedElementsAre(Pair(kFirst, 3), Pair(StartsWith("app-"), 4),
                                                     Pair("other", 3)));
  EXPECT_EQ(Store(storage.database, task.id(), clock).CountDiscovered(), 2);
}

TEST_P(RecoveryTest, ARestoreNeverReleasesAPeriodThatHasEnded) {
  Send(1, 4);
  const protocol::Report late = NewReport(1);
  TakeBackup();
  EXPECT_THAT(Close(), ElementsAre(Pair(kFirst, 4)));
  EXPECT_EQ(RestoreElsewhere(IsPostgres()), 4);
  EXPECT_EQ(ReleaseAfter(-1), std::nullopt);
  Pass(-100);
  EXPECT_THAT(Answer(late), StartsWith("410"));
  Pass(100);
  Send(1, 3);
  EXPECT_THAT(Close(), ElementsAre(Pair(kFirst, 3)));
}

TEST_P(RecoveryTest, ARestoreNeedsAnEmptyDatabaseAndNoAggregatorRunsOnABackup) {
  Send(1, 3);
  TakeBackup();
  EXPECT_ERROR(Restore(task, storage, backup, clock), "is in use");
  EXPECT_THAT(Close(), ElementsAre(Pair(kFirst, 3)));
  storage.database = db::Location(backup);
  EXPECT_ERROR(Restart(), "not the database of a Penrose aggregator");
}

TEST_P(RecoveryTest, ADatabaseThatAnotherToolSetBackReleasesNothingAgain) {
  Send(1, 3);
  TakeBackup();
  // An exact copy from before the close, as a dump or a replica would be.
  const Storage original = storage;
  RestoreElsewhere(IsPostgres());
  const db::Location earlier = storage.database;
  storage = original;
  Restart();
  EXPECT_THAT(Close(), ElementsAre(Pair(kFirst, 3)));

  storage.database = earlier;
  Restart();
  EXPECT_EQ(ReleaseAfter(-1), std::nullopt);
  Send(1, 4);
  EXPECT_THAT(Close(), ElementsAre(Pair(kFirst, 4)));
  WriteFile(storage.release_mark, "something else");
  EXPECT_ERROR(Restart(), "not the release mark of this task");
}

TEST_P(RecoveryTest, AReleaseThatWasPutOffIsMadeLaterAndHoldsUpNoReport) {
  Send(1, 3);
  Pass(100);
  while_releasing = [&] {
    Send(2, 3);
    return true;
  };
  EXPECT_ERROR(Maintain(), "the release of period 999 was put off");
  EXPECT_EQ(instance->periods.ReleaseAfter(-1), std::nullopt);
  while_releasing = nullptr;
  Restart();
  EXPECT_THAT(CohortsAfter(-1), ElementsAre(Pair(kFirst, 3)));
  EXPECT_THAT(Close(), ElementsAre(Pair("app-020000000000", 3)));
}

TEST_P(RecoveryTest, OfTwoAggregatorsThatCloseAtOnceOnlyOneNoiseIsSeen) {
  protocol::TaskParameters parameters = test::SmallParameters();
  parameters.guarantee = {100, 0.01};
  StartAnew(parameters);
  Send(1, 20);
  Pass(100);
  Instance rival(*this);
  std::optional<Bytes> rivals;
  bool has_begun = false;
  while_releasing = [&] {
    if (std::exchange(has_begun, true)) return false;
    // On PostgreSQL it sees the lock, and leaves the work.
    EXPECT_EQ(rival.periods.CloseDue(), !IsPostgres());
    rivals = rival.periods.ReleaseAfter(-1);
    return false;
  };
  const std::optional<Bytes> release = ReleaseAfter(-1);
  ASSERT_NE(release, std::nullopt);
  EXPECT_EQ(rivals, IsPostgres() ? std::nullopt : release);
  EXPECT_EQ(rival.periods.ReleaseAfter(-1), release);
}

TEST_P(RecoveryTest, SchemasMigrateWholeOrNotAtAllAndOthersAreRefused) {
  constexpr auto kSteps = std::to_array<std::string_view>(
      {"CREATE TABLE owner (id BIGINT); INSERT INTO owner VALUES (7)",
       "ALTER TABLE owner ADD COLUMN more BIGINT DEFAULT 8", "DELETE FROM owner; nonsense"});
  const db::Location location = NewDatabase(IsPostgres());
  const auto connect = [&](size_t version) {
    const auto steps = std::span(kSteps).first(version);
    return db::Connect(location, {{"test", 2, steps}, steps});
  };
  connect(1);
  EXPECT_ERROR(connect(3), "syntax error");
  EXPECT_EQ(connect(1)->QueryInteger("SELECT id FROM owner"), 7);
  EXPECT_EQ(connect(2)->QueryInteger("SELECT id + more FROM owner"), 15);
  EXPECT_ERROR(connect(1), "schema version 2; this program reads up to version 1");
  EXPECT_ERROR(Store(location, task.id(), clock), "a Penrose aggregator");
}

TEST(AggregatorStore, TheSecondSchemaVersionOpensWhole) {
  const TemporaryFolder folder;
  const protocol::Task task = test::NewTask();
  {
    db::Schema earlier = StoreFormat().schemas.sqlite;
    earlier.migrations = earlier.migrations.first(2);
    db::Sqlite database = db::Sqlite::Open(folder.path() / "db", earlier);
    db::BindToOwner(database, task.id());
    database.Execute(
        "INSERT INTO periods VALUES (7, 0, 3, x'AB'), (8, 0, 0, x''), (9, 0, 5, NULL)");
    database.Execute("INSERT INTO sums VALUES (9, zeroblob(16), 4, 5, x'CD')");
    database.Execute("INSERT INTO report_ids VALUES (9, x'01')");
    // The program of that version may still be running.
    BackUp(StoreFormat(), db::Location(folder.path() / "db"), task.id(), folder.path() / "backup");
    EXPECT_EQ(database.QueryInteger("SELECT reports FROM sums"), 5);
  }
  const SystemClock clock;
  EXPECT_EQ(
      Store(db::Connect(db::Location(folder.path() / "backup"), {StoreFormat().backup}), clock)
          .Sums(9)
          .sums.size(),
      1);
  Store store(db::Location(folder.path() / "db"), task.id(), clock);
  EXPECT_THAT(store.ReleaseAfter(-1), testing::Optional(Pair(7, Bytes{0xAB})));
  EXPECT_EQ(store.LastReleasedPeriod(), 8);
  EXPECT_EQ(store.OldestOpenPeriod(), 9);
  std::vector<PartialSum> sums = {{.subcohort = {.cohort = {{}, profile::GpuModel::FromId(4)}}}};
  store.LoadSums(9, 0, sums);
  EXPECT_THAT(std::pair(sums[0].reports, sums[0].fleet), Pair(5, Bytes{0xCD}));
  const Bytes id = {1};
  EXPECT_THAT(store.AddReportIds(9, std::array{ByteView(id)}), ElementsAre(false));
}

TEST(AggregatorStore, AUrlsPasswordIsInNoError) {
  const SystemClock clock;
  for (const char* url :
       {"postgresql://user:hunter2%zz@/db", "postgresql://user:hunter2@/db?host=/nowhere"}) {
    const std::string error = test::ErrorOf([&] { Store(db::Location(url), {}, clock); });
    EXPECT_THAT(error, testing::ContainsRegex("not well-formed|nowhere"));
    EXPECT_THAT(error, testing::Not(testing::HasSubstr("hunter2")));
  }
}

}  // namespace
}  // namespace penrose::aggregator
