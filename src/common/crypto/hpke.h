#pragma once

#include <memory>
#include <optional>

#include "common/base/bytes.h"
#include "common/crypto/aead.h"

struct HpkeContextStr;

// HPKE (RFC 9180) in base mode with DHKEM(X25519, HKDF-SHA256) and HKDF-SHA256, done by NSS.
namespace penrose::crypto {

constexpr uint16_t kHpkeKemX25519 = 0x0020;
constexpr uint16_t kHpkeKdfSha256 = 0x0001;
constexpr size_t kHpkeKeyBytes = 32;

using HpkePublicKey = std::array<uint8_t, kHpkeKeyBytes>;

// Thread-safe.
class HpkeKeyPair {
 public:
  // `private_key` is any 32 random bytes.
  explicit HpkeKeyPair(const SecretBytes& private_key);

  const HpkePublicKey& public_key() const { return public_key_; }

 private:
  friend class HpkeContext;
  struct NssKeys;

  HpkePublicKey public_key_{};
  std::shared_ptr<const NssKeys> keys_;
};

// One side of one exchange. Not thread-safe.
class HpkeContext {
 public:
  // NSS draws the ephemeral key unless one is given, which only published examples call for.
  static HpkeContext ForSender(Aead aead, const HpkePublicKey& recipient, ByteView info,
                               const HpkeKeyPair* ephemeral_for_testing = nullptr);
  // Empty if `encapsulated_key` is not a usable X25519 point.
  static std::optional<HpkeContext> ForRecipient(Aead aead, const HpkeKeyPair& recipient,
                                                 ByteView encapsulated_key, ByteView info);

  Bytes EncapsulatedKey() const;
  Bytes Seal(ByteView plaintext);
  // Empty if the message is not authentic.
  std::optional<Bytes> Open(ByteView sealed);
  SecretBytes Export(std::string_view label, size_t size) const;

 private:
  struct Destroy {
    void operator()(HpkeContextStr* context) const;
  };

  explicit HpkeContext(Aead aead);

  std::unique_ptr<HpkeContextStr, Destroy> context_;
};

// A single message (section 6.1) under AES-128-GCM: the encapsulated key, and then the ciphertext.
constexpr size_t kHpkeOverheadBytes = kHpkeKeyBytes + kAeadTagBytes;
Bytes SealTo(const HpkePublicKey& recipient, ByteView info, ByteView plaintext);
// Empty unless it was sealed to this key, with this `info`.
std::optional<Bytes> OpenWith(const HpkeKeyPair& recipient, ByteView info, ByteView sealed);

}  // namespace penrose::crypto
