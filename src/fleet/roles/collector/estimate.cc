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

bool ShareEstimator::IsExplained(double shortfall, double sums) const {
  return shortfall <=
         kClearDifference * std::sqrt(sums * ((bins_ * slot_variance_) + count_variance_));
}

const ShareEstimator::Tally& ShareEstimator::Trusted() const {
  return IsExplained(shortfall_, anchored_sums_) ? by_counts_ : by_bins_;
}

void ShareEstimator::Add(const Contribution& part) {
  const double in_bins =
      histogram_->ToReports(std::accumulate(part.bins.begin(), part.bins.end(), int64_t{0}));
  // The count is wrong for recordings without durations.
  const double shortfall = static_cast<double>(part.total.value_or(0)) - in_bins;
  const bool is_anchored = part.total && IsExplained(shortfall, 1);
  if (is_anchored) {
    ++anchored_sums_;
    shortfall_ += shortfall;
  }
  AddTo(by_counts_, part, in_bins, is_anchored);
  AddTo(by_bins_, part, in_bins, false);
}

void ShareEstimator::AddTo(Tally& tally, const Contribution& part, double in_bins,
                           bool is_anchored) const {
  const double total = is_anchored ? static_cast<double>(part.total.value_or(0)) : in_bins;
  (is_anchored ? tally.anchored : tally.free) += Square(part.weight);
  tally.reports += total;
  tally.weighted_total += part.weight * total;
  tally.total_by_square += part.weight_variance * Square(total);
  for (size_t i = 0; i < tally.figures.size(); ++i) {
    const profile::Figure& figure = (*figures_)[i];
    const double reports = histogram_->ToReports(figure.Of(part.bins)) -
                           ((in_bins - total) * FactorSums(figure).first / bins_);
    Sums& sums = tally.figures[i];
    sums.weighted += part.weight * reports;
    sums.by_square += part.weight_variance * Square(reports);
    sums.by_total += part.weight_variance * reports * total;
  }
}

int64_t ShareEstimator::MeasuredBy() const {
  const Tally& tally = Trusted();
  const double deviation = std::sqrt(tally.free * bins_ * slot_variance_);
  if (tally.weighted_total <= kClearDifference * deviation) return 0;
  return std::max<int64_t>(std::llround(tally.reports), 1);
}

// The variance is that of (the figure's reports - share * total), over the total squared.
std::pair<double, double> ShareEstimator::Share(size_t figure) const {
  if (MeasuredBy() == 0) return {};
  const Tally& tally = Trusted();
  const Sums& sums = tally.figures.at(figure);
  const double share = sums.weighted / tally.weighted_total;
  const auto [factors, squares] = FactorSums(figures_->at(figure));
  const double mean = factors / bins_;
  const double spread = slot_variance_ * (squares - (factors * mean));
  const double if_free = spread + (bins_ * slot_variance_ * Square(share - mean));
  const double if_anchored = spread + (count_variance_ * Square(share - mean));
  const double of_weights =
      sums.by_square - (2 * share * sums.by_total) + (Square(share) * tally.total_by_square);
  const double variance =
      (tally.free * if_free) + (tally.anchored * if_anchored) + std::max(of_weights, 0.0);
  return {share, privacy::kZ95 * std::sqrt(variance) / tally.weighted_total};
}

}  // namespace penrose::collector
