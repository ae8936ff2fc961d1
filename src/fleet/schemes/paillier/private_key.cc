#include "fleet/schemes/paillier/private_key.h"

#include "common/base/error.h"
#include "fleet/schemes/paillier/scheme.h"
#include "fleet/schemes/paillier/slots.h"

namespace penrose::schemes::paillier {
namespace {

constexpr int kPrimeBits = kModulusBits / 2;
constexpr size_t kPrimeBytes = kPrimeBits / 8;

BigNum MinusOne(const BIGNUM* number) {
  BigNum less;
  less.MarkSecret();
  Check(BN_sub(less, number, BN_value_one()));
  return less;
}

BigNum Product(const BIGNUM* a, const BIGNUM* b) {
  BigNum product;
  Check(BN_mul(product, a, b, Scratch()));
  return product;
}

BigNum NewPrimeThreeModFour() {
  BigNum prime;
  prime.MarkSecret();
  Check(BN_generate_prime_ex2(prime, kPrimeBits, 0, BigNum(Bytes{4}), BigNum(Bytes{3}), nullptr,
                              Scratch()));
  return prime;
}

bool MakeAModulus(const BIGNUM* p, const BIGNUM* q) {
  BigNum common;
  Check(BN_gcd(common, MinusOne(p), MinusOne(q), Scratch()));
  return BN_is_word(common, 2) != 0 && BN_num_bits(Product(p, q)) == kModulusBits;
}

PublicKey NewPublicKey(const BigNum& n) {
  BigNum h;
  h.MarkSecret();
  Check(BN_priv_rand_range(h, n));
  Check(BN_mod_sqr(h, h, n, Scratch()));
  Check(BN_sub(h, n, h));
  BigNum hs;
  Check(BN_mod_exp(hs, h, n, Product(n, n), Scratch()));
  return {n.ToBytes(kModulusBytes), hs.ToBytes(kCiphertextBytes)};
}

}  // namespace

PrivateKey::Factor::Factor(BigNum prime, const BIGNUM* other)
    : prime_(std::move(prime)), order_(MinusOne(prime_)), square_(Product(prime_, prime_)) {
  prime_.MarkSecret();
  square_.MarkSecret();
  montgomery_ = crypto::NewMontgomery(square_);
  // With g = n + 1, L(g^(p-1) mod p^2) is -q mod p.
  scale_.MarkSecret();
  Check(BN_mod_inverse(scale_, other, prime_, Scratch()));
  Check(BN_sub(scale_, prime_, scale_));
}

BigNum PrivateKey::Factor::Decrypt(const BIGNUM* ciphertext) const {
  BigNum value;
  value.MarkSecret();
  Check(BN_nnmod(value, ciphertext, square_, Scratch()));
  Check(BN_mod_exp_mont_consttime(value, value, order_, square_, Scratch(), montgomery_.get()));
  if (BN_is_zero(value) != 0) Fail("a ciphertext is not a unit modulo n");
  Check(BN_div(value, nullptr, MinusOne(value), prime_, Scratch()));
  Check(BN_mod_mul(value, value, scale_, prime_, Scratch()));
  return value;
}

PrivateKey::PrivateKey(const BigNum& p, const BigNum& q, PublicKey public_key)
    : public_key_(std::move(public_key)), p_(p, q), q_(q, p) {
  q_inverse_.MarkSecret();
  Check(BN_mod_inverse(q_inverse_, q_.prime(), p_.prime(), Scratch()));
}

PrivateKey PrivateKey::Generate() {
  // Finding a prime is slow, and fewer than half of the pairs qualify. So each new prime is tried
  // with all the earlier ones.
  std::vector<BigNum> primes;
  while (true) {
    BigNum p = NewPrimeThreeModFour();
    for (const BigNum& q : primes) {
      if (MakeAModulus(p, q)) return {p, q, NewPublicKey(Product(p, q))};
    }
    primes.push_back(std::move(p));
  }
}

PrivateKey PrivateKey::Restore(const SecretBytes& saved, const PublicKey& public_key) {
  RequireSize(saved.view(), kSavedBytes, "the Paillier private key");
  const BigNum p(saved.view().first(kPrimeBytes));
  const BigNum q(saved.view().last(kPrimeBytes));
  if (BN_cmp(Product(p, q), public_key.n()) != 0) {
    Fail("this is the wrong private key: it does not belong to the task's public key");
  }
  return {p, q, public_key};
}

SecretBytes PrivateKey::Save() const {
  BigNum both;
  Check(BN_lshift(both, p_.prime(), kPrimeBits));
  Check(BN_add(both, both, q_.prime()));
  return SecretBytes(both.ToBytes(kSavedBytes));
}

PublicKeyParts PrivateKey::PublicParts() const { return ToParts(public_key_); }

std::vector<int64_t> PrivateKey::Decrypt(ByteView message, size_t count) const {
  std::vector<int64_t> counters;
  for (const BigNum& ciphertext : public_key_.ParseCiphertexts(message, CiphertextsFor(count))) {
    // Garner's recombination: m = mq + q ((mp - mq) / q mod p).
    const BigNum modulo_q = q_.Decrypt(ciphertext);
    BigNum plaintext = p_.Decrypt(ciphertext);
    Check(BN_mod_sub(plaintext, plaintext, modulo_q, p_.prime(), Scratch()));
    Check(BN_mod_mul(plaintext, plaintext, q_inverse_, p_.prime(), Scratch()));
    Check(BN_add(plaintext, Product(plaintext, q_.prime()), modulo_q));
    const std::vector<int64_t> row = UnpackSlots(
        plaintext, std::min(count - counters.size(), kSlotsPerCiphertext), public_key_.n());
    counters.insert(counters.end(), row.begin(), row.end());
  }
  return counters;
}

}  // namespace penrose::schemes::paillier
