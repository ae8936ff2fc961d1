#pragma once

#include "common/base/random.h"

namespace penrose::privacy {

// Integers with probability proportional to exp(-x^2 / (2 sigma^2)), exactly: Algorithms 1 to 3 of
// Canonne, Kamath and Steinke, "The Discrete Gaussian for Differential Privacy" (2020). There is no
// floating point in it. Its running time depends on its result. Not thread-safe.
class DiscreteGaussian {
 public:
  static constexpr int64_t kMaxSigma = int64_t{1} << 29;

  explicit DiscreteGaussian(Random& random) : random_(&random) {}

  // `sigma` is from 0, which gives 0, to kMaxSigma.
  int64_t Draw(int64_t sigma);

 private:
  uint64_t Word();
  uint64_t Below(uint64_t limit);
  // True with probability exp(-numerator / denominator).
  bool BernoulliExp(uint64_t numerator, uint64_t denominator);
  // The same, for a fraction of at most 1.
  bool BernoulliExpUpToOne(uint64_t numerator, uint64_t denominator);
  int64_t Laplace(uint64_t scale);

  Random* random_;
  std::array<uint64_t, 256> words_{};
  size_t unused_ = 0;
};

}  // namespace penrose::privacy
