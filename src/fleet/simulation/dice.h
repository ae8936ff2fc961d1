#pragma once

#include <cmath>
#include <initializer_list>
#include <numbers>

#include "common/base/mix.h"
#include "common/base/random.h"

namespace penrose::simulation {

// SplitMix64. Each thing in a simulation has its own, seeded by what it is, so that no result
// depends on the order of the work. Never for secrets.
class Dice final : public Random {
 public:
  Dice(std::initializer_list<uint64_t> seeds) {
    for (const uint64_t seed : seeds) state_ = Word() ^ seed;
  }

  void Fill(std::span<uint8_t> out) override {
    uint64_t word = 0;
    for (size_t i = 0; i < out.size(); ++i) {
      word = i % sizeof word == 0 ? Word() : word >> 8;
      out[i] = static_cast<uint8_t>(word);
    }
  }

  uint64_t Word() { return Mix(state_ += 0x9E3779B97F4A7C15); }
  // Uniform on (0, 1).
  double Fraction() { return (static_cast<double>(Word() >> 12) + 0.5) * 0x1p-52; }
  bool Chance(double probability) { return Fraction() < probability; }
  double Exponential(double mean) { return -mean * std::log(Fraction()); }
  // A factor whose logarithm is normal, with this deviation.
  double Factor(double deviation) {
    const double radius = std::sqrt(Exponential(2));
    return std::exp(deviation * radius * std::cos(2 * std::numbers::pi * Fraction()));
  }
  // A position, given the running totals of the weights.
  size_t Pick(std::span<const double> totals) {
    return std::ranges::lower_bound(totals, Fraction() * totals.back()) - totals.begin();
  }

 private:
  uint64_t state_ = 0;
};

}  // namespace penrose::simulation
