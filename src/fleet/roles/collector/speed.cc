#include "fleet/roles/collector/speed.h"

#include <cmath>

#include "fleet/privacy/calibration.h"
#include "fleet/profile/speed.h"
#include "fleet/roles/collector/estimate.h"

namespace penrose::collector {
namespace {

using profile::kSpeedColumns;

// In standard deviations. Among all the bins, noise reaches it in about one pool in 700.
constexpr double kClearBin = 4.5;
// The bins that are read must hold this much of the reports, give or take their noise.
constexpr double kLeastShareRead = 0.9;

struct Bin {
  double column = 0;
  Noisy share;
};

// Most bins hold only noise, which would swamp a mean. So a row is read where it is clearly above
// that, and in the neighbouring bins, which may have the smaller part of a report.
std::vector<Bin> BinsToRead(std::span<const double> shares, std::span<const double> errors) {
  const auto deviation = [&](size_t column) { return errors[column] / privacy::kZ95; };
  const auto is_clear = [&](size_t column) {
    return column < kSpeedColumns && shares[column] > kClearBin * deviation(column);
  };
  // A rate halfway between two columns is hardest to see in either.
  const auto is_clear_with_next = [&](size_t column) {
    return column < kSpeedColumns - 1 &&
           std::min(shares[column], shares[column + 1]) > deviation(column) &&
           shares[column] + shares[column + 1] >
               kClearBin * std::hypot(deviation(column), deviation(column + 1));
  };
  std::vector<Bin> bins;
  for (size_t column = 0; column < kSpeedColumns; ++column) {
    if (is_clear(column - 1) || is_clear(column) || is_clear(column + 1) ||
        is_clear_with_next(column - 1) || is_clear_with_next(column))
      bins.push_back(
          {static_cast<double>(column), {shares[column], std::pow(deviation(column), 2)}});
  }
  return bins;
}

Noisy TotalOf(std::span<const Bin> bins) {
  Noisy total;
  for (const Bin& bin : bins) total += bin.share;
  return total;
}

std::optional<Speed> SpeedOf(std::string driver, std::span<const Bin> bins, double sampling) {
  const Noisy total = TotalOf(bins);
  if (total.value <= 0) return std::nullopt;
  double mean = 0;
  for (const Bin& bin : bins) mean += bin.column * bin.share.value / total.value;
  // Any rate beyond an end is counted at it.
  if (mean < 0.5 || mean > kSpeedColumns - 1.5) return std::nullopt;

  double of_noise = 0;
  double in_columns = 0;
  for (const Bin& bin : bins) {
    const double squared_distance = std::pow(bin.column - mean, 2);
    of_noise += squared_distance * bin.share.variance / std::pow(total.value, 2);
    in_columns += squared_distance * bin.share.value / total.value;
  }
  // Dividing one rate between two columns already spreads it, by up to a quarter. Rates that differ
  // between the same two columns look no different.
  const double between_jobs = in_columns - ((mean - std::floor(mean)) * (std::ceil(mean) - mean));
  const double spread = std::sqrt(std::max(in_columns, 0.25));
  const double of_sampling = std::max(between_jobs, 0.0) * std::min(sampling / total.value, 1.0);
  const double error = Noisy{mean, of_noise + of_sampling}.Error();
  return Speed{.driver = std::move(driver),
               .launches_per_s = profile::RateAt(mean),
               .error = (profile::RateAt(mean + error) - profile::RateAt(mean - error)) / 2,
               .share = total.value,
               .share_error = total.Error(),
               .spread = std::log(profile::RateAt(spread) / profile::RateAt(0))};
}

}  // namespace

void EstimateSpeeds(const profile::Histogram& histogram, double sampling, int64_t min_cohort,
                    Pool& pool) {
  const auto reports = static_cast<double>(pool.MeasuredBy(histogram));
  std::vector<Bin> all;
  std::vector<Speed> by_driver;
  for (size_t row = 0; row < histogram.rows.size(); ++row) {
    const std::vector<Bin> bins =
        BinsToRead(histogram.In(pool.shares).subspan(row * kSpeedColumns, kSpeedColumns),
                   histogram.In(pool.errors).subspan(row * kSpeedColumns, kSpeedColumns));
    if (const auto speed = SpeedOf(histogram.rows.labels[row], bins, sampling);
        speed && std::llround(speed->share * reports) >= min_cohort)
      by_driver.push_back(*speed);
    all.insert(all.end(), bins.begin(), bins.end());
  }
  const Noisy read = TotalOf(all);
  if (read.value + (1.5 * read.Error()) < kLeastShareRead) return;
  pool.speed = SpeedOf("", all, sampling);
  pool.speed_by_driver = std::move(by_driver);
}

}  // namespace penrose::collector
