#pragma once

#include <cmath>
#include <initializer_list>
#include <numbers>

#include "common/base/mix.h"
#include "common/base/random.h"

namespace penrose::simulation {

// A small, fast random generator. Each simulated job, kernel and group of GPUs has its own, seeded
// with its identity, so that no result depends on how threads share the work. Never for secrets.
class SplitMix64 final : public Random {
 public:
  SplitMix64(std::initializer_list<uint64_t> seeds) {
    for (const uint64_t seed : seeds) state_ = Next() ^ seed;
  }

  void Fill(std::span<uint8_t> out) override {
    uint64_t word = 0;
    for (size_t i = 0; i < out.size(); ++i) {
      word = i % sizeof word == 0 ? Next() : word >> 8;
      out[i] = static_cast<uint8_t>(word);
    }
  }

  uint64_t Next() { return Mix(state_ += 0x9E3779B97F4A7C15); }
  // Between 0 and 1, and never either.
  double Uniform() { return (static_cast<double>(Next() >> 12) + 0.5) * 0x1p-52; }
  bool Bernoulli(double probability) { return Uniform() < probability; }
  double Exponential(double mean) { return -mean * std::log(Uniform()); }
  // The median is 1, and `deviation` is that of the logarithm.
  double LogNormal(double deviation) {
    const double radius = std::sqrt(Exponential(2));
    return std::exp(deviation * radius * std::cos(2 * std::numbers::pi * Uniform()));
  }
  // Draws an index. `totals` are the cumulative weights.
  size_t Categorical(std::span<const double> totals) {
    return std::ranges::lower_bound(totals, Uniform() * totals.back()) - totals.begin();
  }

 private:
  uint64_t state_ = 0;
};

}  // namespace penrose::simulation
