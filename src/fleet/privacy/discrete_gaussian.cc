#include "fleet/privacy/discrete_gaussian.h"

#include <bit>
#include <cstdlib>
#include <utility>

#include "common/base/error.h"

namespace penrose::privacy {

uint64_t DiscreteGaussian::Word() {
  if (unused_ == 0) {
    random_->Fill({reinterpret_cast<uint8_t*>(words_.data()), sizeof words_});
    unused_ = words_.size();
  }
  return std::exchange(words_[--unused_], 0);
}

uint64_t DiscreteGaussian::Below(uint64_t limit) {
  const uint64_t mask = std::bit_ceil(limit) - 1;
  if (mask == 0) return 0;
  while (true) {
    if (const uint64_t value = Word() & mask; value < limit) return value;
  }
}

// The first k at which a trial of chance x / k fails is odd with probability exp(-x).
bool DiscreteGaussian::BernoulliExpUpToOne(uint64_t numerator, uint64_t denominator) {
  uint64_t k = 1;
  while (Below(denominator) < numerator && Below(k) == 0) ++k;
  return k % 2 == 1;
}

bool DiscreteGaussian::BernoulliExp(uint64_t numerator, uint64_t denominator) {
  for (; numerator > denominator; numerator -= denominator) {
    if (!BernoulliExpUpToOne(1, 1)) return false;
  }
  return BernoulliExpUpToOne(numerator, denominator);
}

int64_t DiscreteGaussian::Laplace(uint64_t scale) {
  while (true) {
    uint64_t size = Below(scale);
    if (!BernoulliExp(size, scale)) continue;
    while (BernoulliExp(1, 1)) size += scale;
    const bool is_negative = Below(2) == 1;
    if (!is_negative) return static_cast<int64_t>(size);
    if (size != 0) return -static_cast<int64_t>(size);
  }
}

// The Laplace scale is sigma itself, so a candidate y is kept with probability
// exp(-(|y| - sigma)^2 / (2 sigma^2)). Writing ||y| - sigma| as q sigma + r splits that into three
// factors whose terms fit 64 bits.
int64_t DiscreteGaussian::Draw(int64_t sigma) {
  if (sigma < 0 || sigma > kMaxSigma) Fail("the noise's scale {} is out of range", sigma);
  if (sigma == 0) return 0;
  while (true) {
    const int64_t candidate = Laplace(sigma);
    const auto [q, r] = std::div(std::abs(std::abs(candidate) - sigma), sigma);
    if (BernoulliExp(q * q, 2) && BernoulliExp(q * r, sigma) &&
        BernoulliExp(r * r, 2 * sigma * sigma))
      return candidate;
  }
}

}  // namespace penrose::privacy
