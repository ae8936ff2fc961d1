#include "common/crypto/base64.h"

#include <openssl/evp.h>

namespace penrose::crypto {

std::string ToBase64(ByteView bytes) {
  Bytes text(((bytes.size() + 2) / 3 * 4) + 1);
  text.resize(EVP_EncodeBlock(text.data(), bytes.data(), static_cast<int>(bytes.size())));
  return std::string(AsText(text));
}

std::optional<Bytes> FromBase64(std::string_view text) {
  Bytes bytes(text.size());
  const int size =
      EVP_DecodeBlock(bytes.data(), AsBytes(text).data(), static_cast<int>(text.size()));
  // OpenSSL counts the padding as zero bytes.
  const int padding =
      static_cast<int>(text.ends_with('=')) + static_cast<int>(text.ends_with("=="));
  if (size < padding) return std::nullopt;
  bytes.resize(size - padding);
  return bytes;
}

}  // namespace penrose::crypto
