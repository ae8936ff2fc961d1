#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace penrose {

using Bytes = std::vector<uint8_t>;
using ByteView = std::span<const uint8_t>;

ByteView AsBytes(std::string_view text);
std::string_view AsText(ByteView bytes);
Bytes ToBytes(ByteView bytes);
std::string ToHex(ByteView bytes);
Bytes FromHex(std::string_view hex);

// Fails, naming `what`, unless `bytes` has exactly `size` bytes.
void RequireSize(ByteView bytes, size_t size, std::string_view what);

template <size_t Size>
std::array<uint8_t, Size> ToArray(ByteView bytes, std::string_view what) {
  RequireSize(bytes, Size, what);
  std::array<uint8_t, Size> array{};
  std::ranges::copy(bytes, array.begin());
  return array;
}

// Key material: move-only, and wiped when it goes.
class SecretBytes {
 public:
  explicit SecretBytes(Bytes bytes) : bytes_(std::move(bytes)) {}
  SecretBytes(SecretBytes&&) = default;
  SecretBytes& operator=(SecretBytes&&) = delete;
  ~SecretBytes();

  ByteView view() const { return bytes_; }

 private:
  Bytes bytes_;
};

// Builds a message. Integers are big-endian.
class ByteWriter {
 public:
  template <std::unsigned_integral Integer>
  ByteWriter& Put(Integer value) {
    for (size_t i = sizeof(Integer); i-- > 0;) {
      bytes_.push_back(static_cast<uint8_t>(value >> (8 * i)));
    }
    return *this;
  }
  ByteWriter& Put(ByteView bytes);
  // Writes a 16-bit length and then the bytes.
  ByteWriter& PutSized(ByteView bytes);

  Bytes Finish() { return std::move(bytes_); }

 private:
  Bytes bytes_;
};

// Takes a message apart, and fails rather than read past its end. `what` names it in errors.
class ByteReader {
 public:
  ByteReader(ByteView bytes, std::string_view what) : rest_(bytes), what_(what) {}

  template <std::unsigned_integral Integer>
  Integer Take() {
    uint64_t value = 0;
    for (const uint8_t byte : Take(sizeof(Integer))) value = (value << 8) | byte;
    return static_cast<Integer>(value);
  }
  ByteView Take(size_t size);
  ByteView TakeSized() { return Take(Take<uint16_t>()); }
  ByteView TakeRest() { return Take(rest_.size()); }
  template <size_t Size>
  std::array<uint8_t, Size> TakeArray() {
    return ToArray<Size>(Take(Size), what_);
  }

  // Reads one byte and fails unless it is the format version that this program writes.
  void ExpectVersion(uint8_t version);
  void ExpectEnd() const;
  bool empty() const { return rest_.empty(); }

 private:
  ByteView rest_;
  std::string_view what_;
};

}  // namespace penrose
