#include "fleet/roles/collector/estimate.h"

#include <cmath>
#include <numeric>

#include "fleet/privacy/calibration.h"

namespace penrose::collector {
namespace {

// A total this many standard deviations from a value is taken to differ from it.
constexpr double kClearDifference = 4;

double Square(double x) { return x * x; }

// Of the figure's factors over all bins: their sum, and the sum of their squares.
std::pair<double, double> FactorSums(const profile::Figure& figure) {
  std::pair<double, double> sums;
  for (const auto& [bin, factor] : figure.factors_by_bin) {
    sums.first += factor;
    sums.second += Square(factor);
  }
  return sums;
}

}  // namespace

double Noisy::Error() const { return privacy::kZ95 * std::sqrt(variance); }

bool Noisy::IsClearlyPositive() const { return value > kClearDifference * std::sqrt(variance); }

ShareEstimator::ShareEstimator(const profile::Histogram& histogram,
                               std::vector<profile::Figure> figures)
    : histogram_(&histogram),
      bins_(static_cast<double>(histogram.size())),
      figures_(std::make_shared<std::vector<profile::Figure>>(std::move(figures))) {}

void ShareEstimator::Add(const Contribution& part) {
  const double in_bins =
      histogram_->ToReports(std::accumulate(part.bins.begin(), part.bins.end(), int64_t{0}));
  // The full total is wrong for recordings without durations, and of no use without noise.
  const Noisy shortfall = part.full_total + Noisy{-in_bins, bins_ * part.bin_variance};
  const bool uses_full_total =
      part.is_usually_full && part.bin_variance > 0 && !shortfall.IsClearlyPositive();
  if (uses_full_total) shortfall_ += shortfall;
  if (part.reports > 0) {
    reports_ += part.reports;
    full_total_ += part.full_total.value;
  }
  AddTo(by_full_, part, in_bins, uses_full_total);
  AddTo(by_bins_, part, in_bins, false);
}

void ShareEstimator::AddTo(Totals& totals, const Contribution& part, double in_bins,
                           bool uses_full_total) const {
  const double total = uses_full_total ? part.full_total.value : in_bins;
  const double squared_weight = Square(part.weight.value);
  totals.bin_variance += squared_weight * part.bin_variance;
  if (uses_full_total) {
    totals.full_total_variance += squared_weight * part.full_total.variance;
  } else {
    totals.summed_total_variance += squared_weight * bins_ * part.bin_variance;
  }
  if (part.reports > 0) totals.total += total;
  totals.weighted_total += part.weight.value * total;
  totals.total_by_square += part.weight.variance * Square(total);
  totals.figures.resize(figures_->size());
  for (size_t i = 0; i < totals.figures.size(); ++i) {
    const profile::Figure& figure = (*figures_)[i];
    double amount = histogram_->ToReports(figure.Of(part.bins));
    if (uses_full_total) amount -= (in_bins - total) * FactorSums(figure).first / bins_;
    Sums& sums = totals.figures[i];
    sums.weighted += part.weight.value * amount;
    sums.by_square += part.weight.variance * Square(amount);
    sums.by_total += part.weight.variance * amount * total;
  }
}

// A full total is known to be positive, so it need only be large enough to divide by.
int64_t ShareEstimator::MeasuredBy() const {
  const Totals& totals = ChosenTotals();
  if (!Noisy{totals.weighted_total, totals.summed_total_variance}.IsClearlyPositive() ||
      totals.weighted_total <= Noisy{0, totals.full_total_variance}.Error())
    return 0;
  const double reports = full_total_ > 0 ? totals.total * reports_ / full_total_ : reports_;
  return std::max<int64_t>(std::llround(reports), 1);
}

// The variance is that of (the figure's amount - share * total), over the total squared.
Noisy ShareEstimator::Share(size_t figure) const {
  const Totals& totals = ChosenTotals();
  const Sums& sums = totals.figures.at(figure);
  const double share = sums.weighted / totals.weighted_total;
  const auto [factors, squares] = FactorSums(figures_->at(figure));
  const double mean = factors / bins_;
  const double of_bins = totals.bin_variance * std::max(squares - (factors * mean), 0.0);
  const double of_total =
      (totals.full_total_variance + totals.summed_total_variance) * Square(share - mean);
  const double of_weights =
      sums.by_square - (2 * share * sums.by_total) + (Square(share) * totals.total_by_square);
  return {share, (of_bins + of_total + std::max(of_weights, 0.0)) / Square(totals.weighted_total)};
}

}  // namespace penrose::collector
