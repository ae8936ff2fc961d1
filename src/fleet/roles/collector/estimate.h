#pragma once

#include <memory>

#include "fleet/profile/figures.h"

namespace penrose::collector {

// A quantity that was measured with independent noise.
struct Noisy {
  double value = 0;
  double variance = 0;

  Noisy& operator+=(const Noisy& other) { return *this = *this + other; }
  Noisy operator+(const Noisy& other) const {
    return {value + other.value, variance + other.variance};
  }
  Noisy operator-() const { return {-value, variance}; }
  Noisy operator/(double exact) const { return {value / exact, variance / (exact * exact)}; }
  // These two are right to first order.
  Noisy operator*(const Noisy& other) const {
    return {value * other.value,
            (variance * other.value * other.value) + (other.variance * value * value)};
  }
  Noisy Inverse() const { return {1 / value, variance / (value * value * value * value)}; }

  // The 95% half-width.
  double Error() const;
  // Whether noise alone could not account for it.
  bool IsClearlyPositive() const;
};

// What one released sum adds to one histogram of a pool. Amounts are in whole masses.
struct Contribution {
  std::span<const int64_t> bins;
  double bin_variance = 0;
  // The reports in the sum, and what its bins add up to if all of them measured the histogram.
  double reports = 0;
  Noisy full_total;
  // Whether all of them usually do.
  bool is_usually_full = false;
  Noisy weight{1};
};

// Pools one histogram of several released sums, and works out how far noise can have moved each
// share. Shares add up to 1 and are not clipped, so a small one may be negative.
//
// The sum of a histogram's noised bins is a poor total, because its noise grows with their number.
// If every report measured the histogram, the full total is a better one, and the difference is
// spread over all bins equally. It is used only if the bins fall short of it by no more than noise
// explains, both in the one sum and in the pool as a whole.
class ShareEstimator {
 public:
  ShareEstimator(const profile::Histogram& histogram, std::vector<profile::Figure> figures);

  void Add(const Contribution& part);

  // How many reports measured it; 0 if noise alone could account for them.
  int64_t MeasuredBy() const;
  // The weighted total that shares are of.
  double Total() const { return ChosenTotals().weighted_total; }
  // The value of the figure with this index. Only if it was measured.
  Noisy Share(size_t figure) const;

 private:
  struct Sums {
    double weighted = 0;
    // With r for the figure's amount, these are the sums over cohorts of Var(weight) * r * r, and
    // of Var(weight) * r * total.
    double by_square = 0;
    double by_total = 0;
  };

  struct Totals {
    std::vector<Sums> figures;
    // Over the sums that have reports, without their weights.
    double total = 0;
    double weighted_total = 0;
    double total_by_square = 0;
    // The variances of a weighted bin; and of the weighted total, from full totals and from bins.
    double bin_variance = 0;
    double full_total_variance = 0;
    double summed_total_variance = 0;
  };

  void AddTo(Totals& totals, const Contribution& part, double in_bins, bool uses_full_total) const;
  const Totals& ChosenTotals() const {
    return shortfall_.IsClearlyPositive() ? by_bins_ : by_full_;
  }

  const profile::Histogram* histogram_;
  double bins_;
  // Shared by the copies, of which there is one for each pool.
  std::shared_ptr<const std::vector<profile::Figure>> figures_;
  Totals by_full_;
  // The fallback, which never uses a full total.
  Totals by_bins_;
  // The full totals that were used, less the totals of their bins.
  Noisy shortfall_;
  double reports_ = 0;
  double full_total_ = 0;
};

}  // namespace penrose::collector
