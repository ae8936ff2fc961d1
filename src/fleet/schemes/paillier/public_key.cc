#include "fleet/schemes/paillier/public_key.h"

#include <utility>

#include "common/base/error.h"

namespace penrose::schemes::paillier {

PublicKey::PublicKey(ByteView n, ByteView hs) : n_(n), hs_(hs) {
  if (BN_num_bits(n_) != kModulusBits || BN_is_odd(n_) == 0) {
    Fail("the Paillier modulus must be an odd number of {} bits", kModulusBits);
  }
  Check(BN_sqr(n_squared_, n_, Scratch()));
  // A base that is 0, 1 or -1 modulo n would leave messages readable without the private key.
  BigNum square;
  Check(BN_mod_sqr(square, hs_, n_, Scratch()));
  if (BN_cmp(hs_, n_squared_) >= 0 || BN_num_bits(square) <= 1) {
    Fail("the Paillier key's base is not usable");
  }
  montgomery_ = crypto::NewMontgomery(n_squared_);
  n_squared_bytes_ = n_squared_.ToBytes(kCiphertextBytes);
}

// Big-endian numbers of one length compare as their bytes do.
void PublicKey::RequireCiphertexts(ByteView message, size_t count) const {
  RequireSize(message, count * kCiphertextBytes, "the encrypted profile");
  for (size_t i = 0; i < count; ++i) {
    const ByteView c = message.subspan(i * kCiphertextBytes, kCiphertextBytes);
    if (std::ranges::all_of(c, std::logical_not()) ||
        !std::ranges::lexicographical_compare(c, n_squared_bytes_))
      Fail("ciphertext {} is out of range for the task's key", i);
  }
}

std::vector<BigNum> PublicKey::ParseCiphertexts(ByteView message, size_t count) const {
  RequireCiphertexts(message, count);
  std::vector<BigNum> ciphertexts;
  ciphertexts.reserve(count);
  for (size_t i = 0; i < count; ++i)
    ciphertexts.emplace_back(message.subspan(i * kCiphertextBytes, kCiphertextBytes));
  return ciphertexts;
}

EncryptedSum::EncryptedSum(const PublicKey& key, size_t ciphertexts)
    : key_(&key), products_(ciphertexts) {
  for (BigNum& product : products_) Check(BN_one(product));
}

EncryptedSum EncryptedSum::Restore(const PublicKey& key, ByteView saved) {
  ByteReader reader(saved, "the stored sum");
  EncryptedSum sum(key, 0);
  sum.is_empty_ = false;
  sum.multiplications_ = reader.Take<uint64_t>();
  while (!reader.empty()) sum.products_.emplace_back(reader.Take(kCiphertextBytes));
  return sum;
}

void EncryptedSum::Multiply(std::vector<BigNum> factors) {
  if (std::exchange(is_empty_, false)) {
    products_ = std::move(factors);
    return;
  }
  for (size_t i = 0; i < factors.size(); ++i) {
    Check(BN_mod_mul_montgomery(products_[i], products_[i], factors[i], key_->montgomery(),
                                Scratch()));
  }
  ++multiplications_;
}

void EncryptedSum::Add(ByteView message) {
  Multiply(key_->ParseCiphertexts(message, products_.size()));
}

void EncryptedSum::Add(EncryptedSum other) {
  if (other.products_.size() != products_.size()) Fail("the sums differ in length");
  multiplications_ += other.multiplications_;
  Multiply(std::move(other.products_));
}

Bytes EncryptedSum::Save() const {
  ByteWriter saved;
  saved.Put(multiplications_);
  for (const BigNum& product : products_) saved.Put(product.ToBytes(kCiphertextBytes));
  return saved.Finish();
}

Bytes EncryptedSum::Finish() const {
  BigNum correction;
  BigNum exponent;
  Check(BN_to_montgomery(correction, BN_value_one(), key_->montgomery(), Scratch()));
  Check(BN_set_word(exponent, multiplications_));
  Check(BN_mod_exp_mont(correction, correction, exponent, key_->n_squared(), Scratch(),
                        key_->montgomery()));
  ByteWriter message;
  for (const BigNum& product : products_) {
    BigNum ciphertext;
    Check(BN_mod_mul(ciphertext, product, correction, key_->n_squared(), Scratch()));
    message.Put(ciphertext.ToBytes(kCiphertextBytes));
  }
  return message.Finish();
}

}  // namespace penrose::schemes::paillier
