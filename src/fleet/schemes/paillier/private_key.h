#pragma once

#include "fleet/schemes/paillier/public_key.h"
#include "fleet/schemes/private_key.h"

namespace penrose::schemes::paillier {

// Move-only. Thread-safe.
class PrivateKey final : public schemes::PrivateKey {
 public:
  // The size of Save()'s result: p and then q, big-endian.
  static constexpr size_t kSavedBytes = kModulusBytes;

  // Draws p and q with p = q = 3 mod 4 and gcd(p - 1, q - 1) = 2, from OpenSSL's generator.
  static PrivateKey Generate();
  // Fails unless `saved` holds the factors of `public_key`.
  static PrivateKey Restore(const SecretBytes& saved, const PublicKey& public_key);

  PrivateKey(PrivateKey&&) = default;

  SecretBytes Save() const override;
  PublicKeyParts PublicParts() const override;
  profile::Profile Open(const profile::Layout& layout, ByteView released) const override {
    return Decrypt(released, layout.slots());
  }

  const PublicKey& public_key() const { return public_key_; }

  // Fails if `message` does not decrypt to `count` counters.
  std::vector<int64_t> Decrypt(ByteView message, size_t count) const;

 private:
  // Decryption modulo one prime (Paillier 1999, section 7).
  class Factor {
   public:
    Factor(BigNum prime, const BIGNUM* other);
    BigNum Decrypt(const BIGNUM* ciphertext) const;
    const BigNum& prime() const { return prime_; }

   private:
    BigNum prime_;
    BigNum order_;
    BigNum square_;
    BigNum scale_;
    std::shared_ptr<BN_MONT_CTX> montgomery_;
  };

  PrivateKey(const BigNum& p, const BigNum& q, PublicKey public_key);

  PublicKey public_key_;
  Factor p_;
  Factor q_;
  BigNum q_inverse_;
};

}  // namespace penrose::schemes::paillier
