#include "common/base/bytes.h"

#include <fmt/format.h>

#include <charconv>
#include <cstring>
#include <limits>

#include "common/base/error.h"

namespace penrose {

ByteView AsBytes(std::string_view text) {
  return {reinterpret_cast<const uint8_t*>(text.data()), text.size()};
}

std::string_view AsText(ByteView bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

Bytes ToBytes(ByteView bytes) { return {bytes.begin(), bytes.end()}; }

std::string ToHex(ByteView bytes) { return fmt::format("{:02x}", fmt::join(bytes, "")); }

Bytes FromHex(std::string_view hex) {
  if (hex.size() % 2 != 0) Fail("expected an even number of hexadecimal digits");
  Bytes bytes(hex.size() / 2);
  for (size_t i = 0; i < bytes.size(); ++i) {
    const char* pair = hex.data() + (2 * i);
    if (std::from_chars(pair, pair + 2, bytes[i], 16).ptr != pair + 2) {
      Fail("expected only hexadecimal digits");
    }
  }
  return bytes;
}

void RequireSize(ByteView bytes, size_t size, std::string_view what) {
  if (bytes.size() != size) Fail("{} has {} bytes, not {}", what, bytes.size(), size);
}

SecretBytes::~SecretBytes() {
  if (!bytes_.empty()) explicit_bzero(bytes_.data(), bytes_.size());
}

ByteWriter& ByteWriter::Put(ByteView bytes) {
  bytes_.insert(bytes_.end(), bytes.begin(), bytes.end());
  return *this;
}

ByteWriter& ByteWriter::PutSized(ByteView bytes) {
  if (bytes.size() > std::numeric_limits<uint16_t>::max()) {
    Fail("a field of {} bytes does not fit a 16-bit length", bytes.size());
  }
  return Put(static_cast<uint16_t>(bytes.size())).Put(bytes);
}

ByteView ByteReader::Take(size_t size) {
  if (size > rest_.size()) Fail("{} is cut short", what_);
  const ByteView taken = rest_.first(size);
  rest_ = rest_.subspan(size);
  return taken;
}

void ByteReader::ExpectVersion(uint8_t version) {
  const auto found = Take<uint8_t>();
  if (found != version) {
    Fail("{} has format version {}; this program reads version {}", what_, found, version);
  }
}

void ByteReader::ExpectEnd() const {
  if (!rest_.empty()) Fail("{} has {} bytes too many", what_, rest_.size());
}

}  // namespace penrose
