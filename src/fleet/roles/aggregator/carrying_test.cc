#include "fleet/profile/report_parts.h"
#include "fleet/roles/aggregator/backup.h"
#include "fleet/roles/aggregator/fixture_test.h"

namespace penrose::aggregator {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

// k is 3, and the open period, 1020, starts a longest bucket.
class CarryingTest : public EitherDatabase {
 protected:
  void SetUp() override {
    Pass(2100);
    StartAnew({.period_seconds = 100, .min_cohort = 3});
  }

  protocol::Report ReportOf(uint64_t application, protocol::Level reach) {
    profile::Profile slots(task.layout().slots());
    slots[0] = slots[task.layout().Named("time").offset] = test::kMass;
    const profile::ReportParts parts = profile::PartsOf(task.layout(), slots);
    const auto id = random.DrawArray<16>();
    return {.scheme = task.parameters().scheme->id,
            .task = task.id(),
            .period = task.OpenPeriod(clock.Now()),
            .id = id,
            .fingerprint = test::FingerprintOf(application),
            .profile = task.scheme().Seal(parts.fleet, id, random).for_aggregator,
            .application_part = task.scheme(protocol::Part::kApplication)
                                    .Seal(parts.application, id, random)
                                    .for_aggregator,
            .reach = reach};
  }

  void SendAndPass(uint64_t application, protocol::Level reach, int64_t periods = 1) {
    EXPECT_EQ(Answer(ReportOf(application, reach)), "accepted");
    Pass(100 * periods);
  }

  // Those of all releases so far. Checks that each holds as many reports as it claims.
  std::vector<std::string> NamedSums() {
    std::vector<std::string> sums;
    protocol::Period period = -1;
    while (const std::optional<Bytes> message = ReleaseAfter(period)) {
      const auto release = protocol::Release::Decode(task, *message);
      period = release.period;
      for (const protocol::ReleasedSum& sum : release.sums) {
        if (sum.application_part.empty()) continue;
        EXPECT_EQ(test::PrivateKeyOf(*task.parameters().scheme)
                      .Open(*task.layout().application_part(), sum.application_part)[0],
                  sum.reports * test::kMass);
        sums.push_back(fmt::format("{}: {} of {}", period, sum.reports, sum.stands_for));
      }
    }
    return sums;
  }
};
RUN_ON_BOTH_DATABASES(CarryingTest);

TEST_P(CarryingTest, SumsWaitAcrossRestartsAndBucketsEndWithoutAReport) {
  for (const protocol::Level reach : Bytes{1, 2, 0, 1}) {
    SendAndPass(1, reach);
    Restart();
  }
  Pass(200);
  for (const protocol::Level reach : Bytes{2, 1, 2, 2}) SendAndPass(2, reach, 5);
  EXPECT_THAT(NamedSums(), ElementsAre("1025: 3 of 4"));
  Pass(10'000);
  EXPECT_THAT(NamedSums(), ElementsAre("1025: 3 of 4", "1049: 3 of 4"));
  EXPECT_THAT(Store(storage.database, task.id(), clock).Sums(0).sums, IsEmpty());
}

TEST_P(CarryingTest, FingerprintsWaitForDiscoveryNoLongerThanTheirReach) {
  for (const auto& [application, reach] : {std::pair(7, 1), {8, 1}, {7, 1}, {8, 0}, {7, 2}, {8, 1}})
    SendAndPass(application, static_cast<protocol::Level>(reach));
  Maintain();
  EXPECT_EQ(Store(storage.database, task.id(), clock).CountDiscovered(), 1);
  EXPECT_FALSE(IsKept(test::FingerprintOf(8).Encode()));
}

TEST_P(CarryingTest, OnlyAReleaseRenewsADiscoveredApplication) {
  for (int report = 0; report < 3; ++report) SendAndPass(7, 0, 0);
  Pass(100);
  for (int period = 0; period < 12; ++period) {
    SendAndPass(7, 0, 0);
    Maintain();
    EXPECT_EQ(Store(storage.database, task.id(), clock).CountDiscovered(), period < 10 ? 1 : 0)
        << period;
    Pass(100);
  }
}

TEST_P(CarryingTest, ARestoreKeepsWhatIsCarriedOnlyWhileItsBucketIsOpen) {
  for (int report = 0; report < 3; ++report) SendAndPass(1, 2);
  Maintain();
  const Path backup = folder.path() / "backup";
  BackUp(StoreFormat(), storage.database, task.id(), backup);
  const auto restore = [&] {
    instance.reset();
    storage.database = NewDatabase(IsPostgres());
    storage.release_mark += ".new";
    Restore(task, storage, backup, clock);
    Restart();
  };
  restore();
  Pass(300);
  EXPECT_THAT(NamedSums(), ElementsAre("1025: 3 of 3"));
  restore();
  Pass(3000);
  EXPECT_THAT(NamedSums(), IsEmpty());
}

TEST_P(CarryingTest, AReportWithoutAnApplicationPartIsRefused) {
  protocol::Report report = ReportOf(1, 0);
  report.application_part.clear();
  EXPECT_THAT(Answer(report), testing::HasSubstr("400 the report is not of version 2"));
}

}  // namespace
}  // namespace penrose::aggregator
