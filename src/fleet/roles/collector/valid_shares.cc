#include "fleet/roles/collector/valid_shares.h"

#include <algorithm>
#include <cmath>

#include "fleet/privacy/calibration.h"
#include "fleet/roles/collector/estimate.h"

namespace penrose::collector {
namespace {

// No class is ruled out by the fleet, and no fleet is taken to be all of one mix.
constexpr double kLeastFleetShare = 0.003;
constexpr double kLeastDispersion = 0.2;
constexpr double kMostDispersion = 0.8;

// Of a share with the prior density x^(shape - 1), by integration in steps over the likely values.
Noisy PosteriorOf(const Estimate& measured, double shape) {
  constexpr int kSteps = 48;
  const double deviation = measured.error / privacy::kZ95;
  const double low = std::max(measured.share - (5 * deviation), 0.0);
  const double step = (std::max(measured.share, 0.0) + (5 * deviation) - low) / kSteps;
  // Far below zero, every step's likelihood would underflow.
  const double centre = std::max(measured.share, -5 * deviation);
  double total = 0;
  double sum = 0;
  double squares = 0;
  for (int i = 0; i < kSteps; ++i) {
    const double from = low + (i * step);
    const double value = from == 0 ? step * shape / (shape + 1) : from + (step / 2);
    const double weight = (std::pow(from + step, shape) - std::pow(from, shape)) *
                          std::exp(-std::pow((value - centre) / deviation, 2) / 2);
    total += weight;
    sum += weight * value;
    squares += weight * value * value;
  }
  return {sum / total, (squares / total) - std::pow(sum / total, 2)};
}

}  // namespace

std::vector<double> LikeliestClasses(std::span<const Estimate> application,
                                     std::span<const Estimate> fleet, double dispersion) {
  const double concentration = (1 / std::clamp(dispersion, kLeastDispersion, kMostDispersion)) - 1;
  std::vector<Noisy> posteriors;
  Noisy total;
  for (size_t i = 0; i < application.size(); ++i) {
    total += posteriors.emplace_back(
        PosteriorOf(application[i], concentration * std::max(fleet[i].share, kLeastFleetShare)));
  }
  std::vector<double> shares;
  for (const Noisy& posterior : posteriors)
    shares.push_back(posterior.value + ((1 - total.value) * posterior.variance / total.variance));
  ProjectOntoSimplex(shares);
  return shares;
}

// Duchi et al., "Efficient projections onto the l1-ball for learning in high dimensions" (2008).
void ProjectOntoSimplex(std::span<double> shares) {
  if (std::ranges::none_of(shares, [](double share) { return share < 0; })) return;
  std::vector<double> descending(shares.begin(), shares.end());
  std::ranges::sort(descending, std::greater());
  double excess = -1;
  double cut = 0;
  for (size_t kept = 0; kept < descending.size() && (kept == 0 || descending[kept] > cut); ++kept) {
    excess += descending[kept];
    cut = excess / static_cast<double>(kept + 1);
  }
  for (double& share : shares) share = std::max(share - cut, 0.0);
}

Pool WithValidShares(Pool pool, const profile::Layout& layout) {
  const auto clamp = [](double& share) { share = std::clamp(share, 0.0, 1.0); };
  for (const profile::Histogram& histogram : layout.histograms())
    ProjectOntoSimplex(histogram.In(pool.shares));
  std::vector<double> classes = pool.likeliest_classes;
  if (classes.empty()) {
    for (const Estimate& estimate : pool.time_by_class) classes.push_back(estimate.share);
    ProjectOntoSimplex(classes);
  } else {
    std::ranges::copy(classes, layout.Named("time").In(pool.shares).begin());
  }
  for (size_t i = 0; i < classes.size(); ++i) pool.time_by_class[i].share = classes[i];
  for (Estimate& estimate : pool.time_by_precision) clamp(estimate.share);
  const profile::Histogram& time = layout.Named("time");
  for (const profile::Figure& figure : profile::PressuresOf(time)) {
    const auto pressure = std::ranges::find(pool.pressures, figure.name, &Estimate::name);
    if (pressure != pool.pressures.end()) pressure->share = figure.Of<double>(time.In(pool.shares));
  }
  for (Estimate& estimate : pool.pressures) clamp(estimate.share);
  if (pool.traced_share) clamp(pool.traced_share->share);
  clamp(pool.gpu_hours_share);
  pool.gpu_hours = std::max(pool.gpu_hours, 0.0);
  return pool;
}

}  // namespace penrose::collector
