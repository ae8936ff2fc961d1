#pragma once

#include "common/crypto/hpke.h"

namespace penrose::ohttp {

// A gateway's public key (RFC 9458, section 3), for X25519 and HKDF-SHA256.
struct KeyConfig {
  uint8_t key_id = 0;
  crypto::HpkePublicKey public_key{};
  // In order of preference; never empty.
  std::vector<crypto::Aead> aeads;

  // Passes over suites that this program lacks, and fails if none is left.
  static KeyConfig Decode(ByteView bytes);
  Bytes Encode() const;
};

}  // namespace penrose::ohttp
