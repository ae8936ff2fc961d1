#pragma once

#include <cstdint>

namespace penrose {

// The finaliser of SplitMix64: a bijection that spreads every input bit over the output.
constexpr uint64_t Mix(uint64_t x) {
  x = (x ^ (x >> 30)) * 0xBF58476D1CE4E5B9;
  x = (x ^ (x >> 27)) * 0x94D049BB133111EB;
  return x ^ (x >> 31);
}

}  // namespace penrose
