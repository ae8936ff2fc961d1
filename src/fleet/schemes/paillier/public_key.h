#pragma once

#include "common/crypto/bignum.h"

// Paillier encryption with g = n + 1, in the variant of Damgård, Jurik and Nielsen, "A
// generalization of Paillier's public-key system with applications to electronic voting" (2010),
// section 4.1:
//
//   Enc(m) = (1 + m n) hs^a mod n^2,  a random of half n's length,  hs = (-x^2)^n mod n^2.
//
// Any standard Paillier implementation decrypts these ciphertexts. They are malleable by design,
// and prove nothing about their content.
//
// This header has the public key and addition. Encryption and decryption have their own.
namespace penrose::schemes::paillier {

using crypto::BigNum;
using crypto::Check;
using crypto::Scratch;

constexpr int kModulusBits = 3072;
constexpr size_t kModulusBytes = kModulusBits / 8;
// A ciphertext is a big-endian number of this size. A message is several of them in a row.
constexpr size_t kCiphertextBytes = 2 * kModulusBytes;

// Immutable, and so thread-safe.
class PublicKey {
 public:
  // Both big-endian. Fails unless n is odd and of full length, and hs a usable base.
  PublicKey(ByteView n, ByteView hs);

  const BigNum& n() const { return n_; }
  const BigNum& n_squared() const { return n_squared_; }
  const BigNum& hs() const { return hs_; }
  BN_MONT_CTX* montgomery() const { return montgomery_.get(); }

  // Fails unless `message` is `count` ciphertexts, each in the range from 1 to n^2 - 1.
  void RequireCiphertexts(ByteView message, size_t count) const;
  std::vector<BigNum> ParseCiphertexts(ByteView message, size_t count) const;

 private:
  BigNum n_;
  BigNum n_squared_;
  Bytes n_squared_bytes_;
  BigNum hs_;
  std::shared_ptr<BN_MONT_CTX> montgomery_;
};

// The encrypted sum of messages of equal length. `key` must outlive it.
//
// Adding multiplies the ciphertexts. For speed they are not converted to Montgomery form first, so
// each product leaves a factor of 1/R (R = 2^6144). Finish() takes all those factors out at once.
class EncryptedSum {
 public:
  // The sum of nothing.
  EncryptedSum(const PublicKey& key, size_t ciphertexts);
  // Continues from what Save() returned.
  static EncryptedSum Restore(const PublicKey& key, ByteView saved);

  // Leaves the sum as it was if `message` is not valid.
  void Add(ByteView message);
  void Add(EncryptedSum other);

  Bytes Save() const;
  // The sum as an ordinary message.
  Bytes Finish() const;

 private:
  void Multiply(std::vector<BigNum> factors);

  const PublicKey* key_;
  std::vector<BigNum> products_;
  uint64_t multiplications_ = 0;
  bool is_empty_ = true;
};

}  // namespace penrose::schemes::paillier
