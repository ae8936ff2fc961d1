#pragma once

#include "common/crypto/hpke.h"
#include "fleet/schemes/private_key.h"

namespace penrose::schemes::prio3 {

// Opens the aggregator's and the helper's shares of a sum, and adds them. Thread-safe.
class PrivateKey final : public schemes::PrivateKey {
 public:
  // Any crypto::kHpkeKeyBytes random bytes.
  explicit PrivateKey(SecretBytes secret) : secret_(std::move(secret)), pair_(secret_) {}

  SecretBytes Save() const override { return SecretBytes(ToBytes(secret_.view())); }
  PublicKeyParts PublicParts() const override { return {ToBytes(pair_.public_key())}; }
  profile::Profile Open(const profile::Layout& layout, ByteView released) const override;

 private:
  SecretBytes secret_;
  crypto::HpkeKeyPair pair_;
};

}  // namespace penrose::schemes::prio3
