#include "fleet/roles/collector/decryption.h"
#include "fleet/roles/collector/results.h"
#include "support/fixtures.h"
#include "support/keys.h"

namespace penrose::collector {
namespace {

using profile::Profile;
using test::kMass;
using testing::HasSubstr;

// The sum of `reports` equal reports, each active for 1/`slowness` of the period.
Profile Sum(int64_t reports, size_t duration_bin, int64_t slowness = 1) {
  Profile slots = test::ProfileWith(duration_bin);
  slots[0] = kMass / slowness;
  slots[1] = kMass - slots[0];
  for (int64_t& slot : slots) slot *= reports;
  return slots;
}

std::string QuarantineOf(int64_t reports, const Profile& slots,
                         const protocol::Task& task = test::NewTask()) {
  SystemRandom random;
  const Bytes released =
      test::ReleaseOf(task, task.scheme().Seal(slots, {}, random).for_aggregator);
  return DecryptRelease(task, test::PlainKey(), {1, {{{}, reports, released}}}).at(0).quarantine;
}

TEST(Decryption, ImpossibleSumsAreQuarantined) {
  EXPECT_EQ(QuarantineOf(3, Sum(3, 0)), "");
  EXPECT_THAT(QuarantineOf(2, Sum(2, 0)), HasSubstr("outside the task's limits"));
  EXPECT_THAT(QuarantineOf(4, Sum(3, 0)), HasSubstr("\"activity\""));
  for (const int64_t lie : {int64_t{1}, 4 * kMass, -kMass}) {
    Profile slots = Sum(3, 0);
    slots.back() = lie;
    EXPECT_NE(QuarantineOf(3, slots), "") << lie;
  }
  const test::SchemeFailure failure(test::SchemeFailure::kOpen);
  EXPECT_THAT(QuarantineOf(3, Sum(3, 0)), HasSubstr("does not decrypt"));
}

TEST(Decryption, NoiseIsNoReasonForQuarantineAndHidesOnlySmallLies) {
  const protocol::Task task =
      test::NewTask({.layout = test::SmallParameters().layout, .guarantee = protocol::Guarantee()});
  const auto verdict_on = [&](int64_t lie) {
    Profile slots = Sum(100, 0);
    slots.back() = (lie * kMass) + 1;
    return QuarantineOf(110, slots, task);
  };
  EXPECT_EQ(verdict_on(-20), "");
  EXPECT_THAT(verdict_on(-50), HasSubstr("negative"));
  EXPECT_THAT(verdict_on(200), HasSubstr("does not fit"));
}

class CollectorTest : public testing::Test {
 protected:
  void Name(const std::string& name, uint64_t application) {
    store.AddFingerprints(name, std::vector{test::FingerprintOf(application)}, random);
  }

  TemporaryFolder folder;
  protocol::Task task = test::NewTask();
  Store store{folder.path() / "db", task.id()};
  SeededRandom random{1};
};

TEST_F(CollectorTest, OneNameHoldsManyFingerprintsAndEachFingerprintOneName) {
  Name("a", 1);
  Name("a", 2);
  Name("b", 3);
  Name("a", 2);
  EXPECT_ERROR(Name("c", 2), "the very fingerprint of \"a\"");
  const std::vector<Application> applications = store.Applications();
  ASSERT_EQ(applications.size(), 2);
  EXPECT_EQ(applications[0].fingerprints, 2);
  EXPECT_EQ(store.RemoveFingerprints("b"), 1);
  EXPECT_EQ(store.Catalog().size(), 2);
  EXPECT_ERROR(store.RemoveFingerprints("b"), "no application \"b\"");
  for (const char* reserved : {"other", "idle", "untraced", "app-0123456789ab"})
    EXPECT_ERROR(Name(reserved, 4), "reserved");
  for (const char* odd : {"", " a", "a\nb", "\xFF"}) EXPECT_ERROR(Name(odd, 4), "printable");
  EXPECT_ERROR(Store(folder.path() / "db", {}), "another task");
}

TEST_F(CollectorTest, AHistogramThatFewerThanKMeasuredIsNotShown) {
  const profile::Histogram& dram = task.layout().Named("dram");
  Profile sums = Sum(9, 0);
  sums[dram.offset] = 2 * kMass;
  store.AddPeriod(1, std::vector<CohortResult>{{1, {{1}}, 9, sums}});
  const Pool fleet = PoolResults(Archive::Of(task, store), {1}).fleet;
  EXPECT_EQ(fleet.sums, Sum(9, 0));
  EXPECT_EQ(fleet.shares[dram.offset], 0);
  EXPECT_EQ(fleet.withheld.at("dram"), 2);
}

TEST_F(CollectorTest, PoolsWeighCohortsByGpuHoursAndLeaveOutTheQuarantined) {
  store.AddPeriod(1,
                  std::vector<CohortResult>{{1, {{1}}, 4, Sum(4, 0)}, {1, {{2}}, 9, {}, "junk"}});
  store.AddPeriod(2, std::vector<CohortResult>{{2, {{3}}, 48, Sum(48, 1, 4)}});
  store.AddPeriod(2, std::vector<CohortResult>{{2, {{3}}, 48, Sum(48, 1, 4)}});
  EXPECT_ERROR(store.RemoveFingerprints("app-010000000000"), "stay with the aggregator");
  store.Rename("app-010000000000", "training");
  store.Rename("app-030000000000", "training");

  const Results results = PoolResults(Archive::Of(task, store), store.Periods());
  ASSERT_EQ(results.applications.size(), 1);
  const Pool& pool = results.applications[0];
  const profile::Histogram& duration = task.layout().Named("kernel_duration");
  EXPECT_EQ(pool.name, "training");
  EXPECT_EQ(pool.reports, 52);
  EXPECT_EQ(pool.periods, 2);
  EXPECT_EQ(pool.gpu_hours_share, 1);
  EXPECT_EQ(results.by_name.at(0).shares, pool.shares);
  EXPECT_EQ(results.by_gpu.at(0).shares, pool.shares);
  EXPECT_DOUBLE_EQ(pool.gpu_hours, 16 * 100.0 / 3600);
  EXPECT_DOUBLE_EQ(duration.In(pool.shares)[0], 0.25);
  EXPECT_DOUBLE_EQ(duration.In(pool.shares)[1], 0.75);
  EXPECT_DOUBLE_EQ(pool.shares[0], 16.0 / 52);
  EXPECT_EQ(pool.MeasuredBy(duration), 52);
  EXPECT_EQ(pool.MeasuredBy(task.layout().Named("dram")), 0);
  EXPECT_EQ(results.fleet.shares, pool.shares);
  EXPECT_EQ(results.quarantined.at(0).name, "app-020000000000");
}

}  // namespace
}  // namespace penrose::collector
