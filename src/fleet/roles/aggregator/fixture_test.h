#pragma once

#include <future>

#include "common/base/text.h"
#include "fleet/roles/aggregator/aggregator.h"
#include "support/fixtures.h"
#include "support/keys.h"
#include "support/postgres.h"

namespace penrose::aggregator {

using Cohorts = std::map<std::string, int64_t>;

constexpr std::string_view kFirst = "app-010000000000";

// Each test runs on both databases. Periods last 100 s, and period 999 is half over.
class EitherDatabase : public testing::TestWithParam<std::string> {
 protected:
  // One aggregator's process.
  struct Instance {
    explicit Instance(EitherDatabase& test)
        : periods(test.task, test.storage, test.clock, test.random, Log::Silent(),
                  [&test] { return test.while_releasing && test.while_releasing(); }),
          aggregator(
              test.task, periods,
              [&test](protocol::Period period) {
                if (test.is_issuer_down) Fail("down");
                return test::TokenKeyFor(test.task, period);
              },
              metrics, Log::Silent()) {}

    std::string Answer(const protocol::Report& report) {
      const auto promise = std::make_shared<std::promise<std::string>>();
      aggregator.Accept(report.Encode(), [promise](const auto& refusal) {
        promise->set_value(
            refusal ? fmt::format("{} {}", static_cast<int>(refusal->status()), refusal->what())
                    : "accepted");
      });
      return promise->get_future().get();
    }

    net::Metrics metrics;
    Periods periods;
    Aggregator aggregator;
  };

  static bool IsPostgres() { return GetParam() == "postgres"; }

  void SetUp() override {
    Pass(0);
    StartAnew(test::SmallParameters());
  }

  db::Location NewDatabase(bool in_postgres) {
    if (in_postgres) return test::Postgres::Shared().NewSchema();
    return db::Location(folder.path() / fmt::format("{}.db", ++files));
  }

  // With a new task and database, and two named applications.
  void StartAnew(const protocol::TaskParameters& parameters) {
    StartAnew(test::NewTask(parameters));
  }
  void StartAnew(const protocol::Task& new_task) {
    instance.reset();
    task = new_task;
    storage.database = NewDatabase(IsPostgres());
    storage.release_mark = folder.path() / fmt::format("{}.released", ++files);
    Restart();
    Name({{{1}, test::FingerprintOf(1)}, {{2}, test::FingerprintOf(2)}});
  }

  void Restart() {
    instance.reset();
    instance = std::make_unique<Instance>(*this);
  }

  void Name(const std::vector<protocol::CatalogEntry>& entries) const {
    instance->periods.ReplaceNamedCatalog(entries);
  }

  void Pass(int64_t seconds) {
    clock.Advance(seconds);
    if (IsPostgres()) test::Postgres::Shared().SetClock(clock.Now());
  }

  void Maintain() const {
    instance->periods.CloseDue();
    instance->periods.Erase();
  }

  std::optional<Bytes> ReleaseAfter(protocol::Period period) const {
    EXPECT_TRUE(instance->periods.CloseDue());
    return instance->periods.ReleaseAfter(period);
  }

  protocol::Report NewReport(uint64_t application, size_t duration_bin = 0) {
    const auto id = random.DrawArray<16>();
    return {
        .scheme = task.parameters().scheme->id,
        .task = task.id(),
        .period = task.OpenPeriod(clock.Now()),
        .id = id,
        .fingerprint = test::FingerprintOf(application),
        .profile = task.scheme().Seal(test::ProfileWith(duration_bin), id, random).for_aggregator};
  }

  std::string Answer(const protocol::Report& report) const { return instance->Answer(report); }

  void Send(uint64_t application, int reports) {
    for (int i = 0; i < reports; ++i) EXPECT_EQ(Answer(NewReport(application)), "accepted");
  }

  // Checks that each sum holds as many reports as it claims.
  Cohorts CohortsAfter(protocol::Period period) {
    const std::optional<Bytes> release = ReleaseAfter(period);
    Cohorts cohorts;
    if (!release) return cohorts;
    for (const protocol::ReleasedSum& sum : protocol::Release::Decode(task, *release).sums) {
      last_sum = test::Open(task, sum.profile);
      EXPECT_EQ(last_sum[0], sum.reports * test::kMass);
      cohorts[protocol::DefaultName(sum.cohort.application)] += sum.reports;
    }
    return cohorts;
  }

  // Ends the open period.
  Cohorts Close() {
    const protocol::Period period = task.OpenPeriod(clock.Now());
    Pass(100);
    return CohortsAfter(period - 1);
  }

  // Anywhere in SQLite's files; in a row of PostgreSQL, whose files keep what was deleted.
  bool IsKept(ByteView bytes) const {
    const std::string_view part = AsText(bytes.first(16));
    if (!IsPostgres()) {
      return std::ranges::any_of(
          std::filesystem::directory_iterator(folder.path()),
          [&](const auto& file) { return Contains(ReadFile(file.path()), part); });
    }
    bool is_found = false;
    Store store(storage.database, task.id(), clock);
    for (const storage::Table& table : StoreFormat().tables) {
      db::Rows rows = store.database().Query(fmt::format(
          "SELECT r::text::bytea FROM (SELECT replace(t::text, '\\', '') AS r FROM {} t) s",
          table.name));
      while (rows.Next()) is_found = is_found || Contains(rows.Text(0), ToHex(AsBytes(part)));
    }
    return is_found;
  }

  TemporaryFolder folder;
  int files = 0;
  Storage storage{.release_seconds = 500, .discovery_seconds = 1000};
  protocol::Task task = test::NewTask();
  ManualClock clock{100'050};
  SystemRandom random;
  // Called for each cohort; true puts the release off.
  std::function<bool()> while_releasing;
  bool is_issuer_down = false;
  std::unique_ptr<Instance> instance;
  profile::Profile last_sum;
};

#define RUN_ON_BOTH_DATABASES(suite)                                       \
  INSTANTIATE_TEST_SUITE_P(, suite, testing::Values("sqlite", "postgres"), \
                           [](const auto& each) { return each.param; })

}  // namespace penrose::aggregator
