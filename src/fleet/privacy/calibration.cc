#include "fleet/privacy/calibration.h"

#include <cmath>

namespace penrose::privacy {
namespace {

// Replacing a report can change the counts of two cohorts and of the two pools that they join.
constexpr double kCountsChanged = 4;
// Of rho; the rest is for the sums. Less would raise the margin, and so hide more cohorts.
constexpr double kShareForCounts = 0.2;

// For every order alpha > 1, rho-zCDP gives (alpha rho + this, delta)-differential privacy
// (Canonne, Kamath and Steinke, 2020, Corollary 13).
double Slack(double alpha, double delta) {
  return std::log1p(-1 / alpha) - ((std::log(delta) + std::log(alpha)) / (alpha - 1));
}

// Any order gives a true bound, so a search that misses the best one only adds noise.
template <typename Value>
double LeastOverOrders(const Value& value) {
  double least = HUGE_VAL;
  for (int step = -2000; step <= 4000; ++step)
    least = std::min(least, value(1 + std::exp2(step / 200.0)));
  return least;
}

// The least value that the discrete Gaussian reaches with at most that probability.
int64_t UpperQuantile(int64_t sigma, double probability) {
  const auto weight = [&](int64_t x) {
    return std::exp(-0.5 * std::pow(static_cast<double>(x) / static_cast<double>(sigma), 2));
  };
  const int64_t far = 20 * sigma;
  double total = 0;
  for (int64_t x = -far; x <= far; ++x) total += weight(x);
  int64_t x = far;
  double tail = weight(x);
  while (tail <= probability * total) tail += weight(--x);
  return x + 1;
}

double RhoOf(double squared_sensitivity, int64_t sigma) {
  return squared_sensitivity / (2 * std::pow(static_cast<double>(sigma), 2));
}

int64_t SigmaFor(double squared_sensitivity, double rho) {
  return std::llround(std::ceil(std::sqrt(squared_sensitivity / (2 * rho))));
}

}  // namespace

Loss Loss::Times(int64_t periods) const {
  return {rho * static_cast<double>(periods), delta * static_cast<double>(periods)};
}

protocol::Guarantee Loss::ToGuarantee(double extra_delta) const {
  return {LeastOverOrders([&](double alpha) { return (alpha * rho) + Slack(alpha, extra_delta); }),
          delta + extra_delta};
}

double Noise::SigmaInReports() const {
  return static_cast<double>(slot_sigma) / static_cast<double>(mass);
}

double Noise::ErrorAt(double reports) const { return kZ95 * SigmaInReports() / reports; }

// Half of delta pays for the conversion from zCDP, and half for the thresholds.
Noise Calibrate(const protocol::TaskParameters& task) {
  if (!task.guarantee) return {.threshold = task.min_cohort, .mass = task.layout->mass()};
  const double epsilon = task.guarantee->epsilon;
  const double half_delta = task.guarantee->delta / 2;
  const double rho =
      -LeastOverOrders([&](double alpha) { return (Slack(alpha, half_delta) - epsilon) / alpha; });
  const double squared_sensitivity = task.layout->SquaredSensitivity();
  Noise noise{.count_sigma = SigmaFor(kCountsChanged, kShareForCounts * rho),
              .mass = task.layout->mass()};
  const double counts_rho = RhoOf(kCountsChanged, noise.count_sigma);
  noise.slot_sigma = SigmaFor(squared_sensitivity, rho - counts_rho);
  noise.margin = UpperQuantile(noise.count_sigma, half_delta / kCountsChanged);
  noise.threshold = task.min_cohort + noise.margin;
  noise.loss = {counts_rho + RhoOf(squared_sensitivity, noise.slot_sigma), half_delta};
  return noise;
}

std::optional<protocol::Guarantee> GuaranteeOver(const protocol::TaskParameters& task,
                                                 int64_t seconds) {
  if (!task.guarantee) return std::nullopt;
  const int64_t periods = (seconds + task.period_seconds - 1) / task.period_seconds;
  if (periods == 1) return task.guarantee;
  const Loss loss = Calibrate(task).loss;
  return loss.Times(periods).ToGuarantee(loss.delta);
}

}  // namespace penrose::privacy
