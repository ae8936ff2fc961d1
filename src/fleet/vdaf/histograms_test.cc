#include "fleet/vdaf/histograms.h"

#include <gmock/gmock.h>

#include "common/base/random.h"

namespace penrose::vdaf {
namespace {

using Elements = std::vector<Field64>;
using testing::ElementsAre;

std::vector<uint64_t> ValuesOf(const Elements& elements) {
  std::vector<uint64_t> values;
  for (const Field64 element : elements) values.push_back(element.value());
  return values;
}

// Two histograms, of three slots and of two.
struct TwoAggregators {
  // The slots and the slack of each, in fifteenths.
  static Elements BitsOf(std::initializer_list<uint64_t> numbers) {
    Elements bits;
    for (const uint64_t number : numbers) {
      for (int bit = 0; bit < 4; ++bit) bits.emplace_back((number >> bit) & 1);
    }
    return bits;
  }

  Shards Shard(const Elements& measurement) {
    return prio3.Shard(measurement, nonce, random.Draw(prio3.rand_bytes()));
  }

  // Gives the sum of both output shares. `tamper` may change the verifier message.
  std::vector<uint64_t> Verify(
      const Shards& shards, const std::function<void(Bytes&)>& tamper = [](Bytes&) {}) const {
    const auto begin = [&](uint8_t id) {
      return prio3.VerifyInit(key, id, nonce, shards.public_share, shards.input_shares[id]);
    };
    const auto leader = begin(0);
    const auto helper = begin(1);
    Bytes message = prio3.Combine(std::array{leader.verifier_share, helper.verifier_share});
    tamper(message);
    Elements sum = Prio3<Field64>::VerifyNext(leader, message);
    AddTo(sum, Prio3<Field64>::VerifyNext(helper, message));
    return ValuesOf(sum);
  }

  SeededRandom random{1};
  Seed key = random.DrawArray<kSeedBytes>();
  Nonce nonce = random.DrawArray<sizeof(Nonce)>();
  BoundedHistograms circuit{{3, 2}};
  Prio3<Field64> prio3{circuit, BoundedHistograms::Parameters({1, 2, 3})};
  Elements valid = BitsOf({5, 0, 10, 0, 1, 2, 12});
};

TEST(Field64, AgreesWithWideIntegers) {
  using Wide = Field64::Wide;
  constexpr uint64_t kModulus = Field64::kModulus;
  std::vector<uint64_t> values = {0, 1, 2, kModulus / 2, kModulus - 2, kModulus - 1};
  for (const int bit : {31, 32, 33, 48, 63}) {
    for (const uint64_t step : {0, 1, 2}) values.push_back((uint64_t{1} << bit) + step - 1);
  }
  SeededRandom random(1);
  while (values.size() < 100) values.push_back(random.Draw64() % kModulus);
  ProductSum<Field64> products;
  Wide expected = 0;
  for (const uint64_t a : values) {
    for (const uint64_t b : values) {
      products.Add(Field64(a), Field64(b));
      expected = (expected + (Wide{a} * b)) % kModulus;
      ASSERT_EQ(products.Total().value(), expected);
      ASSERT_EQ((Field64(a) + Field64(b)).value(), (Wide{a} + b) % kModulus);
      ASSERT_EQ((Field64(a) - Field64(b)).value(), (Wide{a} + kModulus - b) % kModulus);
      ASSERT_EQ((Field64(a) * Field64(b)).value(), Wide{a} * b % kModulus);
    }
  }
}

TEST(Field64, NegativeNumbersAddLikeOthers) {
  for (const int64_t number : {int64_t{0}, int64_t{-1}, int64_t{7}, -(int64_t{1} << 40)})
    EXPECT_EQ((Field64::FromSigned(number) + Field64::FromSigned(-5)).ToSigned(), number - 5);
}

TEST(BoundedHistograms, TheSharesAddUpToTheSlotsWithoutTheSlack) {
  TwoAggregators parties;
  const auto slots = std::to_array<int64_t>({5, 0, 10, 1, 2});
  EXPECT_THAT(parties.Verify(parties.Shard(parties.circuit.Encode(slots))),
              ElementsAre(5, 0, 10, 1, 2));
  EXPECT_THAT(parties.Verify(parties.Shard(TwoAggregators::BitsOf({0, 0, 0, 15, 0, 0, 15}))),
              testing::Each(0));
}

TEST(BoundedHistograms, SlotsThatNoReportHasDoNotVerify) {
  TwoAggregators parties;
  for (const std::vector<int64_t>& slots : std::vector<std::vector<int64_t>>{
           {8, 8, 0, 0, 0}, {-1, 2, 0, 0, 0}, {0, 0, 0, 16, 0}, {1, INT32_MAX, 0, 0, 0}}) {
    const Shards shards = parties.Shard(parties.circuit.Encode(slots));
    EXPECT_THROW(parties.Verify(shards), Error);
  }
}

TEST(BoundedHistograms, AnHonestProofOfTooMuchMassIsRejected) {
  TwoAggregators parties;
  EXPECT_THROW(parties.Verify(parties.Shard(TwoAggregators::BitsOf({6, 0, 10, 0, 1, 2, 12}))),
               Error);
  // One histogram may not take what the other leaves.
  EXPECT_THROW(parties.Verify(parties.Shard(TwoAggregators::BitsOf({15, 15, 0, 0, 0, 0, 0}))),
               Error);
  // Nor may a slot grow by what another goes below zero.
  Elements moved = parties.valid;
  moved[0] = moved[0] + Field64(1000);
  moved[4] = moved[4] - Field64(1000);
  EXPECT_THROW(parties.Verify(parties.Shard(moved)), Error);
}

// The measurement share, wire seeds, gadget polynomials, seeds, blinds and joint randomness parts.
TEST(BoundedHistograms, DamageToAnyByteIsRejected) {
  TwoAggregators parties;
  Shards shards = parties.Shard(parties.valid);
  ASSERT_THAT(parties.Verify(shards), ElementsAre(5, 0, 10, 1, 2));
  for (Bytes* part :
       {&shards.public_share, &shards.input_shares.at(0), &shards.input_shares.at(1)}) {
    for (uint8_t& byte : *part) {
      byte ^= 1;
      ASSERT_THROW(parties.Verify(shards), Error) << &byte - part->data();
      byte ^= 1;
    }
    part->push_back(0);
    EXPECT_THROW(parties.Verify(shards), Error);
    part->pop_back();
  }
  EXPECT_THROW(parties.Verify(shards, [](Bytes& message) { message[0] ^= 1; }), Error);
}

TEST(BoundedHistograms, SharesAreBoundToTheirNonceAndContext) {
  TwoAggregators parties;
  const Shards shards = parties.Shard(parties.valid);
  parties.nonce[0] ^= 1;
  EXPECT_THROW(parties.Verify(shards), Error);
  parties.nonce[0] ^= 1;
  parties.prio3 = {parties.circuit, BoundedHistograms::Parameters({1, 2, 4})};
  EXPECT_THROW(parties.Verify(shards), Error);
}

}  // namespace
}  // namespace penrose::vdaf
