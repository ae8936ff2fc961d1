#include "common/crypto/turbo_shake.h"

#include <bit>
#include <cstring>
#include <functional>
#include <stdexcept>
#include <utility>

namespace penrose::crypto {
namespace {

static_assert(std::endian::native == std::endian::little, "a lane's bytes are used in place");

// The lane at (x, y) has the position x + 5 y. The steps' names are those of FIPS 202, section 3.2.
using Lanes = std::array<uint64_t, 25>;

constexpr size_t kKeccakRounds = 24;
constexpr size_t kTurboRounds = 12;

constexpr auto kRoundConstants = [] {
  std::array<uint64_t, kKeccakRounds> constants{};
  unsigned shift_register = 1;
  for (uint64_t& constant : constants) {
    for (int j = 0; j < 7; ++j) {
      constant |= uint64_t{shift_register & 1} << ((1 << j) - 1);
      shift_register = (shift_register << 1) ^ ((shift_register >> 7) * 0x171);
    }
  }
  return constants;
}();

constexpr auto kRhoOffsets = [] {
  std::array<int, 25> offsets{};
  for (int t = 0, x = 1, y = 0; t < 24; ++t) {
    offsets.at(x + (5 * y)) = (t + 1) * (t + 2) / 2 % 64;
    x = std::exchange(y, ((2 * x) + (3 * y)) % 5);
  }
  return offsets;
}();

// Keccak-p[1600, 12]. Unrolled, every index and offset is a constant.
void Permute(Lanes& lanes) {
  for (const uint64_t constant : std::span(kRoundConstants).last<kTurboRounds>()) {
    std::array<uint64_t, 5> parities{};
#pragma GCC unroll 25
    for (size_t i = 0; i < 25; ++i) parities[i % 5] ^= lanes[i];
    Lanes moved{};
#pragma GCC unroll 25
    for (size_t i = 0; i < 25; ++i) {
      const size_t x = i % 5;
      const size_t y = i / 5;
      const uint64_t theta = parities[(x + 4) % 5] ^ std::rotl(parities[(x + 1) % 5], 1);
      const size_t pi = y + (5 * (((2 * x) + (3 * y)) % 5));
      moved[pi] = std::rotl(lanes[i] ^ theta, kRhoOffsets[i]);
    }
#pragma GCC unroll 25
    for (size_t i = 0; i < 25; ++i) {
      const size_t row = i / 5 * 5;
      lanes[i] = moved[i] ^ (~moved[row + ((i + 1) % 5)] & moved[row + ((i + 2) % 5)]);
    }
    lanes[0] ^= constant;
  }
}

}  // namespace

// What is left of the block, or else the next block.
std::span<uint8_t> TurboShake128::Block() {
  if (position_ == kRate) {
    Permute(lanes_);
    position_ = 0;
  }
  return std::span(reinterpret_cast<uint8_t*>(lanes_.data()), kRate).subspan(position_);
}

TurboShake128& TurboShake128::Absorb(ByteView bytes) {
  if (is_squeezing_) throw std::logic_error("TurboSHAKE got more message after its output");
  while (!bytes.empty()) {
    const std::span<uint8_t> block = Block();
    const ByteView part = bytes.first(std::min(bytes.size(), block.size()));
    if (part.size() == kRate) {
      Lanes whole{};
      std::memcpy(whole.data(), part.data(), kRate);
      std::ranges::transform(lanes_, whole, lanes_.begin(), std::bit_xor());
    } else {
      std::ranges::transform(part, block, block.begin(), std::bit_xor());
    }
    position_ += part.size();
    bytes = bytes.subspan(part.size());
  }
  return *this;
}

void TurboShake128::Squeeze(std::span<uint8_t> out) {
  if (!std::exchange(is_squeezing_, true)) {
    const std::span<uint8_t> block = Block();
    block.front() ^= domain_;
    block.back() ^= 0x80;
    position_ = kRate;
  }
  while (!out.empty()) {
    const std::span<uint8_t> block = Block();
    const size_t size = std::min(out.size(), block.size());
    std::copy_n(block.begin(), size, out.begin());
    position_ += size;
    out = out.subspan(size);
  }
}

}  // namespace penrose::crypto
