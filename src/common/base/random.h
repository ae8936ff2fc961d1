#pragma once

#include <random>

#include "common/base/bytes.h"

namespace penrose {

class Random {
 public:
  virtual ~Random() = default;
  virtual void Fill(std::span<uint8_t> out) = 0;

  Bytes Draw(size_t size);
  template <size_t Size>
  std::array<uint8_t, Size> DrawArray() {
    std::array<uint8_t, Size> array{};
    Fill(array);
    return array;
  }
  uint64_t Draw64();
  // Uniform on [0, 1).
  double DrawFraction();
};

// The kernel's cryptographic generator. Thread-safe.
class SystemRandom final : public Random {
 public:
  void Fill(std::span<uint8_t> out) override;
};

// Repeatable, for synthetic workloads and tests. Never for secrets. Not thread-safe.
class SeededRandom final : public Random {
 public:
  explicit SeededRandom(uint64_t seed) : engine_(seed) {}
  void Fill(std::span<uint8_t> out) override;

 private:
  std::mt19937_64 engine_;
};

}  // namespace penrose
