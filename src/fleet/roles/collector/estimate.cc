#include "fleet/roles/collector/estimate.h"

#include <cmath>
#include <numeric>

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

ShareEstimator::ShareEstimator(const privacy::Noise& noise, const profile::Histogram& histogram,
                               std::vector<profile::Figure> figures)
    : slot_variance_(Square(noise.SigmaInReports())),
      count_variance_(Square(static_cast<double>(noise.count_sigma))),
      bins_(static_cast<double>(histogram.size())),
      histogram_(&histogram),
      figures_(std::make_shared<std::vector<profile::Figure>>(std::move(figures))),
      by_counts_{std::vector<Sums>(figures_->size())},
      by_bins_(by_counts_) {}

bool ShareEstimator::IsWithinNoise(double shortfall, double sums) const {
  return shortfall <=
         kClearDifference * std::sqrt(sums * ((bins_ * slot_variance_) + count_variance_));
}

const ShareEstimator::Totals& ShareEstimator::ChosenTotals() const {
  return IsWithinNoise(shortfall_, sums_with_count_) ? by_counts_ : by_bins_;
}

void ShareEstimator::Add(const Contribution& part) {
  const double in_bins =
      histogram_->ToReports(std::accumulate(part.bins.begin(), part.bins.end(), int64_t{0}));
  // The count is wrong for recordings without durations.
  const double shortfall = static_cast<double>(part.total.value_or(0)) - in_bins;
  const bool uses_count = part.total && IsWithinNoise(shortfall, 1);
  if (uses_count) {
    ++sums_with_count_;
    shortfall_ += shortfall;
  }
  AddTo(by_counts_, part, in_bins, uses_count);
  AddTo(by_bins_, part, in_bins, false);
}

void ShareEstimator::AddTo(Totals& totals, const Contribution& part, double in_bins,
                           bool uses_count) const {
  const double total = uses_count ? static_cast<double>(part.total.value_or(0)) : in_bins;
  (uses_count ? totals.known_total_weights : totals.summed_total_weights) += Square(part.weight);
  totals.reports += total;
  totals.weighted_total += part.weight * total;
  totals.total_by_square += part.weight_variance * Square(total);
  for (size_t i = 0; i < totals.figures.size(); ++i) {
    const profile::Figure& figure = (*figures_)[i];
    const double reports = histogram_->ToReports(figure.Of(part.bins)) -
                           ((in_bins - total) * FactorSums(figure).first / bins_);
    Sums& sums = totals.figures[i];
    sums.weighted += part.weight * reports;
    sums.by_square += part.weight_variance * Square(reports);
    sums.by_total += part.weight_variance * reports * total;
  }
}

int64_t ShareEstimator::MeasuredBy() const {
  const Totals& totals = ChosenTotals();
  const double deviation = std::sqrt(totals.summed_total_weights * bins_ * slot_variance_);
  if (totals.weighted_total <= kClearDifference * deviation) return 0;
  return std::max<int64_t>(std::llround(totals.reports), 1);
}

// The variance is that of (the figure's reports - share * total), over the total squared.
std::pair<double, double> ShareEstimator::Share(size_t figure) const {
  if (MeasuredBy() == 0) return {};
  const Totals& totals = ChosenTotals();
  const Sums& sums = totals.figures.at(figure);
  const double share = sums.weighted / totals.weighted_total;
  const auto [factors, squares] = FactorSums(figures_->at(figure));
  const double mean = factors / bins_;
  const double spread = slot_variance_ * (squares - (factors * mean));
  const double with_summed_total = spread + (bins_ * slot_variance_ * Square(share - mean));
  const double with_known_total = spread + (count_variance_ * Square(share - mean));
  const double of_weights =
      sums.by_square - (2 * share * sums.by_total) + (Square(share) * totals.total_by_square);
  const double variance = (totals.summed_total_weights * with_summed_total) +
                          (totals.known_total_weights * with_known_total) +
                          std::max(of_weights, 0.0);
  return {share, privacy::kZ95 * std::sqrt(variance) / totals.weighted_total};
}

}  // namespace penrose::collector
