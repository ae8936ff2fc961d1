#pragma once

#include "common/base/bytes.h"

namespace penrose::crypto {

using Digest = std::array<uint8_t, 32>;

Digest Sha256(ByteView message);

// HKDF-SHA256 (RFC 5869): extract, then expand to `size` bytes.
SecretBytes Hkdf(ByteView salt, ByteView secret, std::string_view info, size_t size);

// Whether `secret` hashes to `expected`, in time that does not depend on where they differ.
bool MatchesDigest(ByteView secret, const Digest& expected);

}  // namespace penrose::crypto
