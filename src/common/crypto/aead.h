#pragma once

#include <optional>

#include "common/base/bytes.h"

namespace penrose::crypto {

// The values are HPKE's identifiers (RFC 9180, section 7.3).
enum class Aead : uint16_t { kAes128Gcm = 1, kAes256Gcm = 2, kChaCha20Poly1305 = 3 };

constexpr size_t kAeadNonceBytes = 12;
constexpr size_t kAeadTagBytes = 16;

// Of those that messages may use, which AES-256-GCM is not.
std::optional<Aead> FindAead(uint16_t id);
size_t KeyBytes(Aead aead);

// No associated data. The tag follows the ciphertext.
Bytes Seal(Aead aead, ByteView key, ByteView nonce, ByteView plaintext);
// Empty if the message is not authentic.
std::optional<Bytes> Open(Aead aead, ByteView key, ByteView nonce, ByteView sealed);

}  // namespace penrose::crypto
