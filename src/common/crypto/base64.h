#pragma once

#include <optional>

#include "common/base/bytes.h"

// RFC 4648, section 4, with padding.
namespace penrose::crypto {

std::string ToBase64(ByteView bytes);
std::optional<Bytes> FromBase64(std::string_view text);

}  // namespace penrose::crypto
