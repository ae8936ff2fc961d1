#include "fleet/privacy/calibration.h"

#include <cmath>

namespace penrose::privacy {
namespace {

using protocol::kLadder;
using protocol::kLastLevel;

// Replacing a report takes it out of one cohort and puts it into another, so each kind of test can
// see two counts change by 1, and each histogram two slots by its mass.
constexpr double kSides = 2;

// The shares of rho for the tests. A larger share lowers a test's threshold. Without a ladder, a
// report meets two tests with the first share.
constexpr double kShareWithoutLadder = 0.1;
constexpr double kShareOnOneModel = 0.0106;
constexpr std::array<double, kLadder.size()> kShareOnAllModels = {0.07, 0.053, 0.136};
constexpr double kShareOfOtherOnOneModel = 0.002;
constexpr double kShareOfPool = 0.024;
constexpr double kTestsWithLadder = 6;

// The periods of the longest bucket may cost this share of what as many single reports do. At the
// defaults, that is an epsilon of 30.
constexpr double kShareForLongestBucket = 0.98;
// Detail is worth releasing if one period's bins of kernel durations have this error.
constexpr double kDetailError = 0.1;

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

int64_t SigmaAtBudget(int64_t slot_sigma, double budget) {
  return std::llround(std::ceil(static_cast<double>(slot_sigma) / std::sqrt(budget)));
}

int64_t SigmaOfSum(int64_t terms, int64_t sigma) {
  return std::llround(std::sqrt(static_cast<double>(terms)) * static_cast<double>(sigma));
}

// Of a layout's sums, as if each histogram had the noise of a budget of 1.
double SquaredSensitivity(const profile::Layout& layout) {
  return kSides * layout.Budget() * std::pow(static_cast<double>(layout.mass()), 2);
}

double RhoOf(const CountTest& test) { return RhoOf(kSides, test.sigma); }

// Makes the tests. Each lets a cohort of exactly k pass with the chance `delta` at most.
struct TestMaker {
  int64_t min_cohort;
  double rho;
  double delta;

  // One GPU can have `most_reports` in the count, so the margin is that much wider.
  CountTest WithShare(double share, int64_t most_reports = 1) const {
    const int64_t sigma = SigmaFor(kSides, share * rho);
    return {sigma, min_cohort + (most_reports - 1) + UpperQuantile(sigma, delta)};
  }
};

// What every report of a task with a ladder costs, whatever becomes of its application part.
double RhoOfPeriod(const profile::Layout& layout, const Noise& noise) {
  return RhoOf(noise.on_one_model) + RhoOf(noise.on_all_models[0]) +
         RhoOf(noise.other_on_one_model) + RhoOf(noise.pool) +
         RhoOf(SquaredSensitivity(layout), noise.slot_sigma);
}

// How often one GPU's reports are charged for each level's test and sum, at worst. m reports in one
// count or sum cost m squared, so each is charged m times. In 30 periods, 10 of 30 reports can be
// carried, and 4 of those to the last level. That charges the tests 30, 10 * 2 and 4 * 4 times; the
// last level's sum 4 * 4 times; and earlier sums 6 * 2 + 20 times.
struct Charges {
  std::array<double, kLadder.size()> tests{};
  double early_sums = 0;
  double last_sums = 0;

  Charges(int64_t reports, int64_t periods) {
    // As many as the agent allows go as far as they can, which is dearest.
    int64_t going_further = 0;
    for (size_t level = kLadder.size(); level-- > 0;) {
      const auto [length, most] = kLadder.at(level);
      const int64_t reaching = std::min(reports, most * ((periods + length - 1) / length));
      const int64_t together = std::min(reports, most);
      tests.at(level) = static_cast<double>(reaching * together);
      (level == kLastLevel ? last_sums : early_sums) +=
          static_cast<double>(std::max<int64_t>(reaching - going_further, 0) * together);
      going_further = std::max(going_further, reaching);
    }
  }

  double RhoWithoutEarlySums(const profile::Layout& layout, const Noise& noise) const {
    double rho =
        (tests[0] * RhoOfPeriod(layout, noise)) +
        (last_sums * RhoOf(SquaredSensitivity(*layout.application_part()), noise.slot_sigma));
    for (size_t level = 1; level < kLadder.size(); ++level)
      rho += tests.at(level) * RhoOf(noise.on_all_models.at(level));
    return rho;
  }
};

Noise WithOneTest(const protocol::TaskParameters& task, const CountTest& test) {
  Noise noise{.on_one_model = test,
              .other_on_one_model = test,
              .pool = test,
              .parties = task.scheme->parties()};
  noise.on_all_models.fill(test);
  return noise;
}

Noise CalibrateWithoutLadder(const protocol::TaskParameters& task, double rho, double delta) {
  Noise noise = WithOneTest(
      task, TestMaker{task.min_cohort, rho, delta / (2 * kSides)}.WithShare(kShareWithoutLadder));
  const double tests_rho = 2 * RhoOf(noise.pool);
  const double squared_sensitivity = SquaredSensitivity(*task.layout);
  noise.slot_sigma = SigmaFor(squared_sensitivity, rho - tests_rho);
  noise.loss = {tests_rho + RhoOf(squared_sensitivity, noise.slot_sigma), delta};
  return noise;
}

Noise CalibrateWithLadder(const protocol::TaskParameters& task, double rho, double delta) {
  const profile::Layout& layout = *task.layout;
  const TestMaker tests{task.min_cohort, rho, delta / (kTestsWithLadder * kSides)};
  Noise noise{.on_one_model = tests.WithShare(kShareOnOneModel),
              .other_on_one_model = tests.WithShare(kShareOfOtherOnOneModel),
              .pool = tests.WithShare(kShareOfPool),
              .parties = task.scheme->parties()};
  double tests_rho =
      RhoOf(noise.on_one_model) + RhoOf(noise.other_on_one_model) + RhoOf(noise.pool);
  for (size_t level = 0; level < kLadder.size(); ++level) {
    noise.on_all_models.at(level) =
        tests.WithShare(kShareOnAllModels.at(level), kLadder.at(level).most_reports);
    tests_rho += RhoOf(noise.on_all_models.at(level));
  }
  const double of_application = SquaredSensitivity(*layout.application_part());
  noise.slot_sigma = SigmaFor(SquaredSensitivity(layout) + of_application, rho - tests_rho);
  noise.loss = {Charges(1, 1).RhoWithoutEarlySums(layout, noise), delta};

  const int64_t periods = kLadder.back().periods;
  const Charges charges(periods, periods);
  const double left = (kShareForLongestBucket * static_cast<double>(periods) * rho) -
                      charges.RhoWithoutEarlySums(layout, noise);
  noise.early_slot_sigma =
      std::max(noise.slot_sigma, SigmaFor(of_application, left / charges.early_sums));

  const profile::Histogram& durations = layout.Named("kernel_duration");
  noise.detail_threshold =
      std::llround(kZ95 * durations.ToReports(noise.SigmaOf(durations)) / kDetailError);
  noise.other_on_one_model.threshold =
      std::max(noise.other_on_one_model.threshold, noise.detail_threshold);
  return noise;
}

}  // namespace

Loss Loss::Times(int64_t periods) const {
  return {rho * static_cast<double>(periods), delta * static_cast<double>(periods)};
}

protocol::Guarantee Loss::ToGuarantee(double extra_delta) const {
  return {LeastOverOrders([&](double alpha) { return (alpha * rho) + Slack(alpha, extra_delta); }),
          delta + extra_delta};
}

const CountTest& Noise::TestOf(const protocol::Cohort& cohort, protocol::Level level) const {
  if (cohort.gpu != profile::GpuModel::Any())
    return cohort.application == protocol::kOtherApplication ? other_on_one_model : on_one_model;
  return protocol::IsReserved(cohort.application) ? pool : on_all_models.at(level);
}

int64_t Noise::OwnSigmaOf(const profile::Histogram& histogram, protocol::Part part,
                          protocol::Level level) const {
  const bool is_early = part == protocol::Part::kApplication && level < kLastLevel;
  return SigmaAtBudget(is_early ? early_slot_sigma : slot_sigma, histogram.budget);
}

int64_t Noise::SigmaOf(const profile::Histogram& histogram) const {
  return SigmaOfSum(parties, OwnSigmaOf(histogram, protocol::Part::kFleet, 0));
}

int64_t Noise::SigmaOf(const profile::Histogram& histogram, protocol::Level level) const {
  return SigmaOfSum(parties, OwnSigmaOf(histogram, protocol::Part::kApplication, level));
}

// Half of delta pays for the conversion from zCDP, and half for the thresholds.
Noise Calibrate(const protocol::TaskParameters& task) {
  if (!task.guarantee) return WithOneTest(task, {.threshold = task.min_cohort});
  const double epsilon = task.guarantee->epsilon;
  const double half_delta = task.guarantee->delta / 2;
  const double rho =
      -LeastOverOrders([&](double alpha) { return (Slack(alpha, half_delta) - epsilon) / alpha; });
  return (task.has_ladder() ? CalibrateWithLadder : CalibrateWithoutLadder)(task, rho, half_delta);
}

double ClassSigmaOf(const protocol::TaskParameters& task) {
  const Noise noise = Calibrate(task);
  const profile::Histogram& time =
      (task.has_ladder() ? task.layout->application_part() : task.layout)->Named("time");
  return time.ToReports(task.has_ladder() ? noise.SigmaOf(time, 0) : noise.SigmaOf(time));
}

Loss LossOf(const protocol::TaskParameters& task, int64_t reports, int64_t periods) {
  const Noise noise = Calibrate(task);
  if (!noise.is_on() || !task.has_ladder()) return noise.loss.Times(reports);
  const Charges charges(reports, std::max(periods, reports));
  const double early_rho =
      RhoOf(SquaredSensitivity(*task.layout->application_part()), noise.early_slot_sigma);
  return {charges.RhoWithoutEarlySums(*task.layout, noise) + (charges.early_sums * early_rho),
          noise.loss.Times(reports).delta};
}

std::optional<protocol::Guarantee> GuaranteeOver(const protocol::TaskParameters& task,
                                                 int64_t seconds) {
  if (!task.guarantee) return std::nullopt;
  const int64_t periods = (seconds + task.period_seconds - 1) / task.period_seconds;
  if (periods == 1) return task.guarantee;
  return LossOf(task, periods, periods).ToGuarantee(task.guarantee->delta / 2);
}

}  // namespace penrose::privacy
