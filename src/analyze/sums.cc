#include "analyze/sums.h"

#include <cmath>

#include "common/base/error.h"

namespace penrose::analyze {
namespace {

constexpr int64_t kFewestForAnEffect = 8;

// The mean product of the deviations. Taking out the whole part of each mean first keeps it exact
// for large values that hardly vary.
double Covariance(const Moments& x, const Moments& y, Wide products) {
  if (x.count == 0) return 0;
  const Wide x_shift = x.sum / x.count;
  const Wide y_shift = y.sum / y.count;
  const Wide x_rest = x.sum % x.count;
  const Wide y_rest = y.sum % y.count;
  const Wide shifted = products - (x_shift * y.sum) - (y_shift * x_rest);
  return Ratio(shifted, x.count) - (Ratio(x_rest, x.count) * Ratio(y_rest, y.count));
}

}  // namespace

int64_t Narrow(Wide nanoseconds) {
  if (nanoseconds > INT64_MAX || nanoseconds < INT64_MIN)
    Fail("the times add up to more than 292 years, so the timestamps are corrupt");
  return static_cast<int64_t>(nanoseconds);
}

void Moments::Merge(const Moments& other) {
  count += other.count;
  sum += other.sum;
  if (__builtin_add_overflow(squares, other.squares, &squares)) squares = kMostSquares;
}

double Moments::variance() const {
  return squares == kMostSquares ? 0 : std::max(Covariance(*this, *this, squares), 0.0);
}

std::optional<double> StandardisedDifference(const Moments& a, const Moments& b) {
  if (std::min(a.count, b.count) < kFewestForAnEffect) return std::nullopt;
  const auto scatter = [](const Moments& m) { return m.variance() * static_cast<double>(m.count); };
  const double pooled = (scatter(a) + scatter(b)) / static_cast<double>(a.count + b.count - 2);
  if (pooled == 0) return std::nullopt;
  return (a.mean() - b.mean()) / std::sqrt(pooled);
}

void Correlation::Merge(const Correlation& other) {
  x.Merge(other.x);
  y.Merge(other.y);
  products += other.products;
}

std::optional<double> Correlation::r() const {
  const double spread = std::sqrt(x.variance() * y.variance());
  if (x.count < kFewestForAnEffect || spread == 0) return std::nullopt;
  return std::clamp(Covariance(x, y, products) / spread, -1.0, 1.0);
}

int64_t FixedLog(int64_t value) {
  return static_cast<int64_t>(kLogSteps *
                              std::log(1 + static_cast<double>(std::max<int64_t>(value, 0))));
}

}  // namespace penrose::analyze
