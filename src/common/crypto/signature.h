#pragma once

#include "common/base/bytes.h"

// Ed25519 (RFC 8032). A signing key is any 32 random bytes.
namespace penrose::crypto {

constexpr size_t kSigningKeyBytes = 32;
constexpr size_t kSignatureBytes = 64;
using VerifyingKey = std::array<uint8_t, 32>;

VerifyingKey VerifyingKeyOf(const SecretBytes& signing_key);
Bytes Sign(const SecretBytes& signing_key, ByteView message);
bool Verify(const VerifyingKey& key, ByteView message, ByteView signature);

}  // namespace penrose::crypto
