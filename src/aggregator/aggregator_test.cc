#include "aggregator/aggregator.h"

#include "base/parallel.h"
#include "base/text.h"
#include "support/fixtures.h"
#include "support/keys.h"

namespace penrose::aggregator {
namespace {

using profile::kHistogramMass;
using protocol::Refusal;
using protocol::Report;
using test::FingerprintOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;
using testing::StartsWith;
using Cohorts = std::map<std::string, int64_t>;

constexpr std::string_view kFirst = "app-010000000000";

class AggregatorTest : public testing::Test {
 protected:
  void SetUp() override {
    Restart();
    aggregator->ReplaceNamedCatalog(
        std::vector<protocol::CatalogEntry>{{{1}, FingerprintOf(1)}, {{2}, FingerprintOf(2)}});
  }

  void Restart() {
    aggregator.reset();
    aggregator =
        std::make_unique<Aggregator>(task, database, clock, random, Log::Quiet("test"),
                                     Retention{500, 1000}, [this](protocol::Period period) {
                                       if (is_issuer_down) Fail("down");
                                       return test::TokenKeyFor(task, period);
                                     });
  }

  Report NewReport(uint64_t application, size_t duration_bin = 0) {
    return {.task = task.id(),
            .period = task.OpenPeriod(clock.Now()),
            .id = random.DrawArray<16>(),
            .fingerprint = FingerprintOf(application),
            .profile = test::Encrypt(test::ProfileWith(duration_bin))};
  }

  void Send(uint64_t application, int reports) {
    for (int i = 0; i < reports; ++i) aggregator->Accept(NewReport(application).Encode());
  }

  std::string RefusalOf(const Report& report) {
    try {
      aggregator->Accept(report.Encode());
    } catch (const Refusal& refusal) {
      return fmt::format("{} {}", static_cast<int>(refusal.status()), refusal.what());
    }
    return "accepted";
  }

  // Ends the open period, and checks that each sum holds as many reports as it claims.
  Cohorts Close() {
    const protocol::Period period = task.OpenPeriod(clock.Now());
    clock.Advance(100);
    const std::optional<Bytes> release = aggregator->ReleaseAfter(period - 1);
    Cohorts cohorts;
    if (!release) return cohorts;
    for (const protocol::ReleasedSum& sum : protocol::Release::Decode(task, *release).sums) {
      last_sum = test::PaillierKey().Decrypt(sum.profile, task.layout().slots());
      EXPECT_EQ(last_sum[0], sum.reports * kHistogramMass);
      cohorts[protocol::DefaultName(sum.cohort.application)] += sum.reports;
    }
    return cohorts;
  }

  bool IsOnDisk(ByteView bytes) const {
    return std::ranges::any_of(std::filesystem::directory_iterator(folder.path()),
                               [&](const auto& entry) {
                                 return Contains(ReadFile(entry.path()), AsText(bytes.first(16)));
                               });
  }

  TemporaryFolder folder;
  Path database = folder.path() / "db";
  protocol::Task task = test::NewTask();
  ManualClock clock{100'050};
  SystemRandom random;
  std::unique_ptr<Aggregator> aggregator;
  profile::Profile last_sum;
  bool is_issuer_down = false;
};

TEST_F(AggregatorTest, ConcurrentReportsAndRetriesCountOnceEach) {
  std::vector<Bytes> messages;
  for (size_t bin = 0; bin < 12; ++bin) messages.push_back(NewReport(1, bin).Encode());
  ParallelFor(48, [&](size_t i) { aggregator->Accept(messages[i % 12]); }, 4);
  Restart();
  aggregator->Accept(messages[0]);
  EXPECT_THAT(Close(), ElementsAre(Pair(kFirst, 12)));
  EXPECT_THAT(task.layout().Named("kernel_duration").In(last_sum), testing::Each(kHistogramMass));
}

TEST_F(AggregatorTest, SmallCohortsJoinOtherOrAreWithheld) {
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

TEST_F(AggregatorTest, EachGpuModelMustReachKAlone) {
  Send(1, 2);
  Report report = NewReport(1);
  report.gpu = profile::GpuModel::FromDeviceName("H100");
  aggregator->Accept(report.Encode());
  EXPECT_THAT(Close(), ElementsAre(Pair("other", 3)));
}

TEST_F(AggregatorTest, AReleaseComesOnlyAtTheCloseAndNeverChanges) {
  Send(1, 3);
  const Report late = NewReport(1);
  clock.Advance(49);
  EXPECT_EQ(aggregator->ReleaseAfter(-1), std::nullopt);
  clock.Advance(1);
  const std::optional<Bytes> release = aggregator->ReleaseAfter(-1);
  ASSERT_NE(release, std::nullopt);
  EXPECT_THAT(RefusalOf(late), StartsWith("410 period 999 is closed"));
  clock.Advance(-50);
  Restart();
  EXPECT_THAT(RefusalOf(late), StartsWith("410"));
  EXPECT_EQ(aggregator->ReleaseAfter(-1), release);
}

TEST_F(AggregatorTest, UnknownApplicationsAreDiscoveredForTheNextPeriod) {
  Send(7, 3);
  Send(8, 2);
  EXPECT_THAT(Close(), ElementsAre(Pair("other", 5)));
  Send(7, 4);
  Send(8, 3);
  const Cohorts second = Close();
  ASSERT_THAT(second, ElementsAre(Pair(StartsWith("app-"), 4), Pair("other", 3)));
  // The collector's own entries come and go without touching it.
  aggregator->ReplaceNamedCatalog({});
  Restart();
  Send(7, 3);
  EXPECT_THAT(Close(), ElementsAre(Pair(second.begin()->first, 3)));
}

TEST_F(AggregatorTest, APeriodKeepsTheCatalogThatItOpenedWith) {
  Send(1, 2);
  aggregator->ReplaceNamedCatalog(std::vector<protocol::CatalogEntry>{{{5}, FingerprintOf(1)}});
  Restart();
  Send(1, 2);
  EXPECT_THAT(Close(), ElementsAre(Pair(kFirst, 4)));
  Send(1, 3);
  EXPECT_THAT(Close(), ElementsAre(Pair("app-050000000000", 3)));
}

TEST_F(AggregatorTest, ARefusalNamesItsCauseAndLeavesNoTrace) {
  Send(1, 2);
  const Report good = NewReport(1);
  const auto refusal_after = [&](const auto& change) {
    Report report = good;
    change(report);
    return RefusalOf(report);
  };
  EXPECT_THAT(refusal_after([](Report& r) { r.task[0] ^= 1; }),
              StartsWith("403 the report is for another task"));
  EXPECT_THAT(refusal_after([](Report& r) { ++r.period; }), StartsWith("425"));
  EXPECT_THAT(refusal_after([](Report& r) { r.period = INT64_MIN; }), StartsWith("410"));
  EXPECT_THAT(refusal_after([](Report& r) { r.profile.pop_back(); }),
              HasSubstr("767 bytes, not 768"));
  EXPECT_THAT(refusal_after([](Report& r) { r.profile.assign(768, 0xFF); }),
              HasSubstr("out of range"));
  EXPECT_THAT(refusal_after([](Report& r) { r.token = {1}; }), HasSubstr("has a token"));
  EXPECT_THAT(refusal_after([](Report& r) { r.gpu = profile::GpuModel::Any(); }),
              HasSubstr("no single GPU model"));
  EXPECT_EQ(RefusalOf(good), "accepted");
  EXPECT_THAT(Close(), ElementsAre(Pair(kFirst, 3)));
}

TEST_F(AggregatorTest, TheLimitOnReportsIsEnforcedAndTheDatabaseKeepsToOneTask) {
  protocol::TaskParameters parameters = test::SmallParameters();
  parameters.max_reports = 3;
  task = test::NewTask(parameters);
  EXPECT_ERROR(Restart(), "another task");
  database = folder.path() / "second";
  Restart();
  Send(1, 3);
  EXPECT_THAT(RefusalOf(NewReport(2)), StartsWith("429"));
}

TEST_F(AggregatorTest, AJunkCiphertextSpoilsOnlyItsOwnCohort) {
  Send(1, 3);
  for (int i = 0; i < 3; ++i) {
    Report junk = NewReport(2);
    junk.profile = task.key().n().ToBytes(crypto::kCiphertextBytes);  // Its square is zero.
    aggregator->Accept(junk.Encode());
  }
  clock.Advance(100);
  const auto sums =
      protocol::Release::Decode(task, aggregator->ReleaseAfter(-1).value_or(Bytes())).sums;
  ASSERT_EQ(sums.size(), 2);
  EXPECT_EQ(test::PaillierKey().Decrypt(sums[0].profile, task.layout().slots())[0],
            3 * kHistogramMass);
}

TEST_F(AggregatorTest, EarlierSumsIdsAndUnmatchedFingerprintsLeaveTheDisk) {
  const Report report = NewReport(7);
  aggregator->Accept(report.Encode());
  crypto::EncryptedSum alone(task.key(), 1);
  alone.Add(report.profile);
  const Bytes saved = alone.Save();
  const ByteView single = std::span(saved).last(100);
  EXPECT_TRUE(IsOnDisk(single));
  Send(8, 1);
  aggregator->Maintain();
  EXPECT_FALSE(IsOnDisk(single));

  EXPECT_TRUE(IsOnDisk(report.id) && IsOnDisk(report.fingerprint.Encode()));
  clock.Advance(100);
  aggregator->Maintain();
  EXPECT_FALSE(IsOnDisk(report.id) || IsOnDisk(report.fingerprint.Encode()));
}

TEST_F(AggregatorTest, ATokenAdmitsOneReportAndIsForgottenAtTheClose) {
  protocol::TaskParameters parameters = test::SmallParameters();
  parameters.needs_tokens = true;
  task = test::NewTask(parameters);
  database = folder.path() / "second";
  Restart();
  Report report = NewReport(1);
  EXPECT_THAT(RefusalOf(report), StartsWith("401 the report has no token"));
  const protocol::Token token = test::NewToken(task, report.period);
  report.token = token.Encode();
  is_issuer_down = true;
  EXPECT_THAT(RefusalOf(report), StartsWith("503"));
  is_issuer_down = false;
  EXPECT_EQ(RefusalOf(report), "accepted");
  EXPECT_EQ(RefusalOf(report), "accepted");
  report.id[0] ^= 1;
  EXPECT_THAT(RefusalOf(report), StartsWith("409"));
  EXPECT_TRUE(IsOnDisk(token.nonce));
  clock.Advance(100);
  aggregator->Maintain();
  EXPECT_FALSE(IsOnDisk(token.nonce));
  ++report.period;
  EXPECT_THAT(RefusalOf(report), StartsWith("401 the token is for another task or period"));
}

TEST_F(AggregatorTest, ReleasesAndFingerprintsGoWhenTheirRetentionHasPassed) {
  const Report late = NewReport(7);
  Send(7, 3);
  Send(8, 3);
  Close();
  const auto pass = [&](int64_t seconds) {
    clock.Advance(seconds);
    aggregator->Maintain();
  };
  pass(400);
  EXPECT_NE(aggregator->ReleaseAfter(-1), std::nullopt);
  pass(100);
  EXPECT_EQ(aggregator->ReleaseAfter(-1), std::nullopt);
  Send(8, 1);
  aggregator->ReplaceNamedCatalog({});
  pass(400);
  EXPECT_TRUE(IsOnDisk(FingerprintOf(7).Encode()));
  pass(100);
  EXPECT_FALSE(IsOnDisk(FingerprintOf(7).Encode()) || IsOnDisk(FingerprintOf(1).Encode()));
  Send(7, 3);
  Send(8, 3);
  EXPECT_THAT(Close(), ElementsAre(Pair(StartsWith("app-"), 3), Pair("other", 3)));
  clock.Advance(100'050 - clock.Now());
  EXPECT_THAT(RefusalOf(late), StartsWith("410"));
}

}  // namespace
}  // namespace penrose::aggregator
