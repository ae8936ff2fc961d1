#include "fleet/roles/collector/valid_shares.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "fleet/privacy/calibration.h"
#include "fleet/roles/collector/estimate.h"

namespace penrose::collector {
namespace {

// No class is ruled out by the fleet, and no fleet is taken to be all of one mix.
constexpr double kLeastFleetShare = 0.003;
constexpr double kLeastDispersion = 0.2;
constexpr double kMostDispersion = 0.8;
// A share s by reports differs from that by time with a variance of at least this times s (1 - s).
constexpr double kLeastLean = 0.001;
// A share is shown no further from its measured value than this many times its error.
constexpr double kMostShift = 1.5;
// In standard deviations. Noise alone takes about one bin in 740 past it.
constexpr double kLeastSignal = 3;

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
  double prior_below = std::pow(low, shape);
  for (int i = 0; i < kSteps; ++i) {
    const double from = low + (i * step);
    const double value = from == 0 ? step * shape / (shape + 1) : from + (step / 2);
    const double prior_through = std::pow(from + step, shape);
    const double weight = (prior_through - std::exchange(prior_below, prior_through)) *
                          std::exp(-std::pow((value - centre) / deviation, 2) / 2);
    total += weight;
    sum += weight * value;
    squares += weight * value * value;
  }
  return {sum / total, (squares / total) - std::pow(sum / total, 2)};
}

double VarianceOf(double error) { return std::pow(error / privacy::kZ95, 2); }

// One bin, as a share of time and as one by reports.
struct TwoShares {
  Noisy by_time;
  Noisy by_reports;

  bool StandsOut() const {
    const double precision = (1 / by_time.variance) + (1 / by_reports.variance);
    const double mean =
        ((by_time.value / by_time.variance) + (by_reports.value / by_reports.variance)) / precision;
    return mean * std::sqrt(precision) > kLeastSignal || by_time.IsClearlyPositive();
  }
  double Spread() const {
    const double share = std::clamp(by_reports.value, 0.0, 1.0);
    return StandsOut() ? share * (1 - share) : 0;
  }
};

// Empty without noise, or if it was not measured.
std::vector<TwoShares> BothSharesOf(const std::string& name, const profile::Layout& layout,
                                    const Pool& pool) {
  const auto bin_of = [&](const profile::Histogram& histogram, size_t bin) {
    return Noisy{histogram.In(pool.shares)[bin], VarianceOf(histogram.In(pool.errors)[bin])};
  };
  const profile::Histogram& by_time = layout.Named(name);
  const profile::Histogram& by_reports = layout.Named(name + "_by_reports");
  std::vector<TwoShares> bins;
  for (size_t bin = 0; bin < by_time.size(); ++bin) {
    bins.push_back({bin_of(by_time, bin), bin_of(by_reports, bin)});
    if (bins.back().by_time.variance == 0 || bins.back().by_reports.variance == 0) return {};
  }
  return bins;
}

// Moves each share of time towards the same share by reports, which has less noise, as far as the
// two are seen to agree (empirical Bayes, with Efron and Morris's limited translation).
void Steady(std::span<const TwoShares> bins, std::span<double> shares) {
  double excess = 0;
  double squares = 0;
  for (const TwoShares& bin : bins) {
    const Noisy difference = bin.by_time + -bin.by_reports;
    excess += bin.Spread() * (std::pow(difference.value, 2) - difference.variance);
    squares += std::pow(bin.Spread(), 2);
  }
  const double lean = excess > kLeastLean * squares ? excess / squares : kLeastLean;
  for (size_t i = 0; i < bins.size(); ++i) {
    const Noisy& by_time = bins[i].by_time;
    const Noisy difference = bins[i].by_reports + -by_time;
    const double shift =
        difference.value * by_time.variance / (difference.variance + (lean * bins[i].Spread()));
    shares[i] += std::clamp(shift, -kMostShift * by_time.Error(), kMostShift * by_time.Error());
  }
}

void ShowClasses(const profile::Layout& layout, Pool& pool) {
  const std::span<double> shares = layout.Named("time").In(pool.shares);
  if (!pool.likeliest_classes.empty()) {
    std::ranges::copy(pool.likeliest_classes, shares.begin());
  } else if (const auto bins = BothSharesOf("time", layout, pool); !bins.empty()) {
    Steady(bins, shares);
    const double lack = 1 - std::accumulate(shares.begin(), shares.end(), 0.0);
    for (double& share : shares) share += lack / static_cast<double>(shares.size());
  }
}

// Most families never ran. A projection would leave them some of their noise, and take that out of
// the few that did. So what does not stand out is shown as 0, and the rest may add up to less
// than 1.
void ShowFamilies(const profile::Layout& layout, Pool& pool) {
  const std::span<double> shares = layout.Named("family").In(pool.shares);
  const std::vector<TwoShares> bins = BothSharesOf("family", layout, pool);
  if (bins.empty()) return;
  Steady(bins, shares);
  for (size_t i = 0; i < bins.size(); ++i)
    shares[i] = bins[i].StandsOut() ? std::max(shares[i], 0.0) : 0;
  const double total = std::max(std::accumulate(shares.begin(), shares.end(), 0.0), 1.0);
  for (double& share : shares) share /= total;
}

void TakeShares(std::span<const double> shares, std::vector<Estimate>& estimates) {
  for (size_t i = 0; i < estimates.size(); ++i) estimates[i].share = shares[i];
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
  const profile::Histogram& time = layout.Named("time");
  if (layout.uses_dictionary()) {
    ShowClasses(layout, pool);
    ShowFamilies(layout, pool);
  }
  for (const profile::Histogram& histogram : layout.histograms())
    ProjectOntoSimplex(histogram.In(pool.shares));
  if (layout.uses_dictionary()) {
    TakeShares(time.In(pool.shares), pool.time_by_class);
    TakeShares(layout.Named("family").In(pool.shares), pool.time_by_family);
    TakeShares(layout.Named("library").In(pool.shares), pool.time_by_library);
  } else {
    // In the full layout, a class is several bins.
    std::vector<double> classes;
    for (const Estimate& estimate : pool.time_by_class) classes.push_back(estimate.share);
    ProjectOntoSimplex(classes);
    TakeShares(classes, pool.time_by_class);
  }
  for (Estimate& estimate : pool.time_by_precision) clamp(estimate.share);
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
