#pragma once

#include <openssl/evp.h>

#include "common/base/random.h"
#include "common/crypto/bignum.h"

// RSABSSA-SHA384-PSS-Deterministic (RFC 9474) with 2048-bit keys, as Privacy Pass type 0x0002 has
// it. Without RFC 9474's random prefix, a message must itself be unpredictable to the signer.
namespace penrose::crypto {

constexpr size_t kRsaBytes = 256;
using RsaBlock = std::array<uint8_t, kRsaBytes>;

struct Blinding {
  // For the signer.
  RsaBlock blinded_message{};
  // Whoever has it can link the signature to the blinded message.
  RsaBlock inverse{};
};

// Its exponent is 65537. Immutable, and so thread-safe.
class RsaPublicKey {
 public:
  // Fails unless the modulus is odd and of 2048 bits.
  explicit RsaPublicKey(const RsaBlock& modulus);

  // The SubjectPublicKeyInfo of RFC 9578, section 6.5. A key has no other encoding.
  static RsaPublicKey Decode(ByteView der);
  Bytes Encode() const;

  Blinding Blind(ByteView message, Random& random) const;
  // Fails unless the result is a signature of `message`.
  RsaBlock Finalize(ByteView message, const Blinding& blinding, ByteView blind_signature) const;
  bool Verify(ByteView message, ByteView signature) const;

 private:
  RsaBlock modulus_;
  std::shared_ptr<EVP_PKEY> key_;
  // Only ever copied, since setting one up takes longer than verifying.
  std::shared_ptr<const EVP_PKEY_CTX> verifier_;
};

// Thread-safe.
class RsaPrivateKey {
 public:
  static RsaPrivateKey Generate();
  // PKCS #1 DER.
  static RsaPrivateKey Restore(ByteView saved);
  SecretBytes Save() const;

  const RsaPublicKey& public_key() const { return public_key_; }
  // Fails unless `blinded_message` is below the modulus.
  RsaBlock BlindSign(const RsaBlock& blinded_message) const;

 private:
  explicit RsaPrivateKey(EVP_PKEY* owned);

  std::shared_ptr<EVP_PKEY> key_;
  RsaPublicKey public_key_;
};

}  // namespace penrose::crypto
