#include "collector/estimate.h"

#include <cmath>
#include <numeric>

namespace penrose::collector {
namespace {

// A total this many standard deviations from a value is taken to differ from it.
constexpr double kClearDifference = 4;

double Square(double x) { return x * x; }

double InReports(std::span<const int64_t> bins) {
  return static_cast<double>(std::accumulate(bins.begin(), bins.end(), int64_t{0})) /
         profile::kHistogramMass;
}

}  // namespace

ShareEstimator::ShareEstimator(const privacy::Noise& noise, size_t bins,
                               const std::vector<BinRange>& ranges)
    : slot_variance_(Square(noise.SigmaInReports())),
      count_variance_(Square(static_cast<double>(noise.count_sigma))),
      bins_(static_cast<double>(bins)) {
  for (const BinRange& range : ranges) ranges_.push_back({range});
}

void ShareEstimator::Add(const Contribution& part) {
  const double in_bins = InReports(part.bins);
  const double claimed = static_cast<double>(part.total.value_or(0));
  // The claim is wrong for recordings without durations.
  const bool is_anchored =
      part.total &&
      claimed - in_bins <= kClearDifference * std::sqrt((bins_ * slot_variance_) + count_variance_);
  const double total = is_anchored ? claimed : in_bins;
  (is_anchored ? anchored_ : free_) += Square(part.weight);
  reports_ += total;
  weighted_total_ += part.weight * total;
  total_by_square_ += part.weight_variance * Square(total);
  for (Range& range : ranges_) {
    const double reports = InReports(part.bins.subspan(range.bins.first, range.bins.size)) -
                           ((in_bins - total) * static_cast<double>(range.bins.size) / bins_);
    range.weighted += part.weight * reports;
    range.by_square += part.weight_variance * Square(reports);
    range.by_total += part.weight_variance * reports * total;
  }
}

int64_t ShareEstimator::MeasuredBy() const {
  const double deviation = std::sqrt(free_ * bins_ * slot_variance_);
  if (weighted_total_ <= kClearDifference * deviation) return 0;
  return std::max<int64_t>(std::llround(reports_), 1);
}

// The variance is that of (the range's reports - share * total), over the total squared.
std::pair<double, double> ShareEstimator::Share(size_t range) const {
  if (MeasuredBy() == 0) return {};
  const Range& sums = ranges_.at(range);
  const double share = sums.weighted / weighted_total_;
  const auto size = static_cast<double>(sums.bins.size);
  const double if_free =
      slot_variance_ * ((size * Square(1 - share)) + ((bins_ - size) * Square(share)));
  const double if_anchored = (slot_variance_ * size * (1 - (size / bins_))) +
                             (count_variance_ * Square(share - (size / bins_)));
  const double of_weights =
      sums.by_square - (2 * share * sums.by_total) + (Square(share) * total_by_square_);
  const double variance = (free_ * if_free) + (anchored_ * if_anchored) + std::max(of_weights, 0.0);
  return {share, privacy::kZ95 * std::sqrt(variance) / weighted_total_};
}

}  // namespace penrose::collector
