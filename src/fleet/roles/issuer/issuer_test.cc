#include "fleet/roles/issuer/issuer.h"

#include "common/base/parallel.h"
#include "support/fixtures.h"
#include "support/keys.h"

namespace penrose::issuer {
namespace {

// Period 9 is open.
class IssuerTest : public testing::Test {
 protected:
  IssuerTest() {
    store.Enrol("owner", 3, key);
    Restart();
  }

  void Restart() {
    issuer = std::make_unique<Issuer>(task, SecretBytes(ToBytes(test::OperatorKey().view())),
                                      database, clock);
  }

  protocol::TokenKey KeyOf(protocol::Period period) {
    return protocol::TokenKey::Verify(task, period, task.operator_key(), issuer->StateKey(period));
  }

  protocol::Token Obtain(protocol::Period period, const protocol::PendingToken& pending) {
    return KeyOf(period).Finish(pending, issuer->Issue(key, period, pending.Request().Encode()));
  }
  protocol::Token Obtain(protocol::Period period) {
    return Obtain(period, KeyOf(period).Begin(random));
  }

  TemporaryFolder folder;
  Path database = folder.path() / "db";
  protocol::Task task = test::NewTask();
  Store store{database, task.id()};
  ManualClock clock{1050};
  SystemRandom random;
  Bytes key = random.Draw(32);
  std::unique_ptr<Issuer> issuer;
};

TEST_F(IssuerTest, TheQuotaHoldsUnderConcurrencyAndRestartsAndARetryIsFree) {
  const protocol::PendingToken pending = KeyOf(9).Begin(random);
  const Bytes first = Obtain(9, pending).Encode();
  std::atomic<int> granted = 0;
  ParallelFor(
      16, [&](size_t) { granted += test::ErrorOf([&] { Obtain(9); }) == "no error" ? 1 : 0; }, 4);
  EXPECT_EQ(granted, 2);
  Restart();
  EXPECT_ERROR(Obtain(9), "quota of 3 GPUs is used up for period 9");
  EXPECT_EQ(Obtain(9, pending).Encode(), first);
  EXPECT_NO_THROW(Obtain(10));
  store.SetQuota("owner", 4);
  EXPECT_NO_THROW(Obtain(9));
}

TEST_F(IssuerTest, ARevokedKeyGetsNothingAndANewOneNoFreshQuota) {
  for (int i = 0; i < 3; ++i) Obtain(9);
  EXPECT_ERROR(store.Enrol("owner", 9, random.Draw(32)), "enrolled already");
  store.Revoke("owner");
  EXPECT_ERROR(Obtain(9), "revoked");
  const Bytes new_key = random.Draw(32);
  store.Enrol("owner", 3, new_key);
  EXPECT_ERROR(Obtain(9), "unknown");
  key = new_key;
  EXPECT_ERROR(Obtain(9), "used up");
  EXPECT_ERROR(store.Revoke("nobody"), "no enrolment \"nobody\"");
}

TEST_F(IssuerTest, BadRequestsTakeNothingFromTheQuota) {
  protocol::TokenRequest request = KeyOf(9).Begin(random).Request();
  EXPECT_ERROR(issuer->Issue(key, 9, Bytes{0, 1}), "type 0x0001");
  request.blinded_message.fill(0xFF);
  EXPECT_ERROR(issuer->Issue(key, 9, request.Encode()), "out of range");
  ++request.truncated_key_id;
  EXPECT_ERROR(issuer->Issue(key, 9, request.Encode()), "another key");
  EXPECT_EQ(store.CountIssued("owner", 9), 0);
}

TEST_F(IssuerTest, EachPeriodHasAKeyOfItsOwnWhichIsErasedAfterwards) {
  EXPECT_NE(KeyOf(9).id(), KeyOf(12).id());
  for (const protocol::Period period : {INT64_MIN, int64_t{7}, int64_t{13}, INT64_MAX})
    EXPECT_ERROR(KeyOf(period), "no tokens for period");
  Obtain(9);
  const std::string secret(
      AsText(store.PrivateKey(9).value_or(SecretBytes({})).view()).substr(300, 32));
  const auto is_on_disk = [&] {
    return Contains(ReadFile(database) + ReadFile(database.string() + "-wal"), secret);
  };
  EXPECT_TRUE(is_on_disk());
  clock.Advance(200);
  issuer->Maintain();
  EXPECT_FALSE(is_on_disk());
  EXPECT_EQ(store.CountIssued("owner", 9), 0);
}

TEST_F(IssuerTest, ASuccessorHearsOfALeakedKeyAndALowerQuotaHoweverLate) {
  Store successor(folder.path() / "next", {});
  EXPECT_EQ(successor.Inherit(store), 1);
  const Bytes new_key = random.Draw(32);
  store.Revoke("owner");
  store.Enrol("owner", 5, new_key);
  successor.Inherit(store);
  EXPECT_FALSE(successor.Find(key));
  store.SetQuota("owner", 2);
  successor.Inherit(store);
  EXPECT_EQ(successor.Find(new_key).value_or(Enrolment()).gpus, 2);
  successor.Revoke("owner");
  EXPECT_EQ(successor.Inherit(store), 0);
  EXPECT_TRUE(successor.Enrolments().at(0).is_revoked);
}

}  // namespace
}  // namespace penrose::issuer
