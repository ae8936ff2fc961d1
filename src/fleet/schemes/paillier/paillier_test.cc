#include <rapidcheck.h>

#include "fleet/protocol/task.h"
#include "fleet/schemes/paillier/encryptor.h"
#include "fleet/schemes/paillier/private_key.h"
#include "fleet/schemes/paillier/scheme.h"
#include "fleet/schemes/paillier/slots.h"
#include "support/fixtures.h"

namespace penrose::schemes::paillier {
namespace {

using Counters = std::vector<int64_t>;

const PrivateKey& Secret() {
  static const PrivateKey key = PrivateKey::Generate();
  return key;
}

const PublicKey& Public() { return Secret().public_key(); }

Bytes Encrypt(const Counters& counters) {
  static const Encryptor encryptor(Public());
  SystemRandom random;
  return encryptor.Encrypt(counters, random);
}

Counters Decrypt(ByteView message, size_t count) { return Secret().Decrypt(message, count); }

class ConstantRandom final : public Random {
 public:
  explicit ConstantRandom(uint8_t byte) : byte_(byte) {}
  void Fill(std::span<uint8_t> out) override { std::ranges::fill(out, byte_); }

 private:
  uint8_t byte_;
};

TEST(Paillier, TheKeyMeetsTheConditionsOfDamgardJurikNielsen) {
  const SecretBytes saved = Secret().Save();
  BigNum p(saved.view().first(kModulusBytes / 2));
  BigNum q(saved.view().last(kModulusBytes / 2));
  for (BigNum* prime : {&p, &q}) {
    EXPECT_EQ(BN_check_prime(*prime, Scratch(), nullptr), 1);
    EXPECT_EQ(BN_mod_word(*prime, 4), 3);
    // hs is minus a square, so it is a square modulo neither prime.
    EXPECT_EQ(BN_kronecker(Public().hs(), *prime, Scratch()), -1);
    Check(BN_sub_word(*prime, 1));
  }
  BigNum common;
  Check(BN_gcd(common, p, q, Scratch()));
  EXPECT_EQ(BN_get_word(common), 2);
  EXPECT_EQ(Decrypt(Public().hs().ToBytes(kCiphertextBytes), 76), Counters(76));
}

TEST(Paillier, TheTableGivesWhatPlainExponentiationDoes) {
  const Encryptor encryptor(Public());
  for (uint8_t digit = 0; digit < 32; ++digit) {
    ConstantRandom random(digit);
    BigNum exponent;
    for (int bits = 0; bits < kModulusBits / 2; bits += 5) {
      Check(BN_lshift(exponent, exponent, 5));
      Check(BN_add_word(exponent, digit));
    }
    BigNum expected;
    Check(BN_mod_exp(expected, Public().hs(), exponent, Public().n_squared(), Scratch()));
    EXPECT_EQ(encryptor.Encrypt(Counters{0}, random), expected.ToBytes(kCiphertextBytes))
        << int{digit};
  }
}

TEST(Paillier, EveryCiphertextHasItsOwnRandomness) {
  const Bytes message = Encrypt(Counters(2 * kSlotsPerCiphertext));
  EXPECT_NE(ToHex(std::span(message).first(kCiphertextBytes)),
            ToHex(std::span(message).last(kCiphertextBytes)));
  EXPECT_NE(Encrypt({1}), Encrypt({1}));
}

TEST(Paillier, SumsOfSignedCountersAreExact) {
  SeededRandom random(1);
  for (const size_t count : {1, 75, 76, 77, 454}) {
    Counters expected(count);
    EncryptedSum sum(Public(), CiphertextsFor(count));
    for (int term = 0; term < 4; ++term) {
      Counters counters(count);
      for (size_t i = 0; i < count; ++i) {
        counters[i] = static_cast<int64_t>(random.Draw64()) >> 26;
        expected[i] += counters[i];
      }
      sum = EncryptedSum::Restore(Public(), sum.Save());
      sum.Add(Encrypt(counters));
    }
    EXPECT_EQ(Decrypt(sum.Finish(), count), expected);
  }
}

TEST(Paillier, TheLargestPeriodWithTheLargestNoiseStaysInItsSlots) {
  constexpr int64_t kMass = profile::Layout::kMaxMass;
  const Bytes report = Encrypt({kMass, 0, kMass});
  // Doubling and adding reaches the limit of over eight million reports in 23 steps.
  EncryptedSum sum(Public(), 1);
  for (int bit = 62; bit >= 0; --bit) {
    sum.Add(EncryptedSum(sum));
    if (((protocol::kMaxReportsPerPeriod >> bit) & 1) != 0) sum.Add(report);
  }
  constexpr int64_t kNoise = protocol::kNoiseHeadroom - 1;
  sum.Add(Encrypt({kNoise, -kNoise, -kNoise}));
  constexpr int64_t kTotal = protocol::kMaxReportsPerPeriod * kMass;
  EXPECT_EQ(Decrypt(sum.Finish(), 3), (Counters{kTotal + kNoise, -kNoise, kTotal - kNoise}));
}

TEST(Slots, UnpackingUndoesPacking) {
  EXPECT_TRUE(rc::check([] {
    const auto slot = rc::gen::oneOf(rc::gen::inRange(-kSlotLimit, kSlotLimit),
                                     rc::gen::element<int64_t>(-kSlotLimit, -1, 0, kSlotLimit - 1));
    const auto values = *rc::gen::container<Counters>(*rc::gen::inRange<size_t>(1, 77), slot);
    RC_ASSERT(UnpackSlots(PackSlots(values, Public().n()), values.size(), Public().n()) == values);
  }));
  EXPECT_ERROR(Encrypt({kSlotLimit}), "does not fit");
  EXPECT_ERROR(Encrypt({-kSlotLimit - 1}), "does not fit");
}

TEST(Paillier, AnInvalidMessageLeavesTheSumAsItWas) {
  EncryptedSum sum(Public(), 2);
  const Bytes good = Encrypt({5});
  const Bytes before = sum.Save();
  EXPECT_ERROR(sum.Add(good), "768 bytes, not 1536");
  for (const Bytes& bad :
       {Bytes(kCiphertextBytes), Public().n_squared().ToBytes(kCiphertextBytes)}) {
    EXPECT_ERROR(sum.Add(ByteWriter().Put(good).Put(bad).Finish()), "ciphertext 1 is out of range");
  }
  EXPECT_EQ(sum.Save(), before);
}

TEST(Paillier, JunkAndWrongKeysAreRecognised) {
  EXPECT_ERROR(Decrypt(Bytes(kCiphertextBytes, 1), 3), "not a row of counters");
  EXPECT_ERROR(Decrypt(Public().n().ToBytes(kCiphertextBytes), 3), "not a unit");
  Bytes saved = ToBytes(Secret().Save().view());
  EXPECT_EQ(PrivateKey::Restore(SecretBytes(saved), Public()).Decrypt(Encrypt({9}), 1),
            Counters{9});
  saved[10] ^= 1;
  EXPECT_ERROR(PrivateKey::Restore(SecretBytes(saved), Public()), "wrong private key");
}

TEST(Paillier, TheReleasedLayoutsTakeSixCiphertextsAndOne) {
  EXPECT_EQ(Type().costs(profile::Layout::Full()).sealed_bytes, 6 * 768);
  EXPECT_EQ(Type().costs(profile::Layout::Compact()).sealed_bytes, 768);
}

TEST(Paillier, ANoisedSumIsRerandomizedOnRelease) {
  const profile::Layout& layout = profile::Layout::Compact();
  const std::unique_ptr<Scheme> scheme = Type().create(layout, ToParts(Public()), {});
  const std::unique_ptr<Sum> sum = scheme->NewSum();
  SystemRandom random;
  sum->AddNoise(Counters(layout.slots(), -3), random);
  EXPECT_NE(sum->Release(random), sum->Release(random));
}

TEST(Paillier, AJunkSumIsStillReleasedAndThenDoesNotOpen) {
  const profile::Layout& layout = profile::Layout::Compact();
  const std::unique_ptr<Scheme> scheme = Type().create(layout, ToParts(Public()), {});
  const Bytes junk = Public().n().ToBytes(kCiphertextBytes);  // Its square is zero.
  scheme->Accept(junk, {}, {});
  const std::unique_ptr<Sum> sum = scheme->NewSum();
  sum->Add(junk);
  sum->Add(junk);
  SystemRandom random;
  sum->AddNoise(Counters(layout.slots()), random);
  const Bytes released = sum->Release(random);
  EXPECT_ERROR(Secret().Open(layout, released), "out of range");
}

TEST(Paillier, WeakPublicKeysAreRefused) {
  const Bytes n = Public().n().ToBytes(kModulusBytes);
  const Bytes hs = Public().hs().ToBytes(kCiphertextBytes);
  EXPECT_ERROR(PublicKey(std::span(n).last(256), hs), "3072 bits");
  BigNum n_plus_one(n);
  Check(BN_add_word(n_plus_one, 1));
  for (const Bytes& base : {Bytes{0}, Bytes{1}, n_plus_one.ToBytes(kModulusBytes), Bytes(769, 7)}) {
    EXPECT_ERROR(PublicKey(n, base), "not usable");
  }
}

}  // namespace
}  // namespace penrose::schemes::paillier
