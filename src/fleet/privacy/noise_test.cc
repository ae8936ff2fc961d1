#include <gmock/gmock.h>

#include <boost/math/distributions/chi_squared.hpp>
#include <cmath>

#include "fleet/privacy/release_plan.h"
#include "fleet/privacy/sizing.h"
#include "support/keys.h"

namespace penrose::privacy {
namespace {

using protocol::Guarantee;
using protocol::TaskParameters;

double NormalBelow(double x) { return std::erfc(-x / std::numbers::sqrt2) / 2; }

TaskParameters Noised(std::string_view layout, Guarantee guarantee = {}) {
  return {.layout = &profile::Layout::Find(layout), .guarantee = guarantee};
}

// Pearson's test of `draw` against the discrete Gaussian, in cells of about a quarter of sigma.
double ChanceOfFit(int64_t sigma, const std::function<int64_t()>& draw) {
  constexpr int kDraws = 100'000;
  const int64_t width = std::max<int64_t>(sigma / 4, 1);
  const auto cell_of = [&](int64_t x) {
    return (std::clamp(x, -3 * sigma, 3 * sigma) + (3 * sigma)) / width;
  };
  std::vector<double> expected(cell_of(3 * sigma) + 1);
  double total = 0;
  const int64_t step = std::max<int64_t>(width / 4096, 1);
  for (int64_t x = -9 * sigma; x <= 9 * sigma; x += step) {
    const double weight =
        std::exp(-0.5 * std::pow(static_cast<double>(x) / static_cast<double>(sigma), 2));
    expected[cell_of(x)] += weight;
    total += weight;
  }
  std::vector<double> found(expected.size());
  for (int i = 0; i < kDraws; ++i) ++found[cell_of(draw())];
  double statistic = 0;
  for (size_t cell = 0; cell < found.size(); ++cell) {
    const double mean = kDraws * expected[cell] / total;
    statistic += std::pow(found[cell] - mean, 2) / mean;
  }
  return cdf(
      complement(boost::math::chi_squared(static_cast<double>(found.size() - 1)), statistic));
}

TEST(DiscreteGaussian, FitsItsDistributionAndTheTestCanTell) {
  SeededRandom random(1);
  DiscreteGaussian gaussian(random);
  for (const int64_t sigma :
       {int64_t{1}, int64_t{6}, int64_t{600'001}, DiscreteGaussian::kMaxSigma})
    EXPECT_GT(ChanceOfFit(sigma, [&] { return gaussian.Draw(sigma); }), 0.001) << sigma;
  EXPECT_LT(ChanceOfFit(100, [&] { return gaussian.Draw(103); }), 1e-6);
  EXPECT_EQ(gaussian.Draw(0), 0);
}

// The exact delta of a continuous Gaussian mechanism (Balle and Wang, 2018), which owes nothing to
// zCDP. `mu` is the sensitivity over sigma.
double ExactDelta(double mu, double epsilon) {
  return NormalBelow((mu / 2) - (epsilon / mu)) -
         (std::exp(epsilon) * NormalBelow((-mu / 2) - (epsilon / mu)));
}

TEST(Calibration, IsSafeByAnIndependentBoundAndWastesLittle) {
  for (const char* layout : {"full", "compact"}) {
    for (const Guarantee guarantee :
         {Guarantee(), {0.5, 1e-9}, {16, 1e-4}, {protocol::kLeastEpsilon, protocol::kLeastDelta}}) {
      const TaskParameters task = Noised(layout, guarantee);
      const Noise noise = Calibrate(task);
      const auto histograms = static_cast<double>(task.layout->histograms().size());
      const double mu = std::hypot(std::sqrt(2 * histograms) / ClassSigmaOf(task),
                                   2 / static_cast<double>(noise.pool.sigma));
      EXPECT_LE(ExactDelta(mu, guarantee.epsilon), guarantee.delta / 2);
      EXPECT_GT(ExactDelta(1.12 * mu, guarantee.epsilon), guarantee.delta / 2);
      const double margin = static_cast<double>(noise.threshold() - task.min_cohort) /
                            static_cast<double>(noise.pool.sigma);
      EXPECT_LE(NormalBelow(-margin), guarantee.delta / 8);
      EXPECT_LE(noise.loss.ToGuarantee(guarantee.delta / 2).epsilon, guarantee.epsilon);
      EXPECT_LT(40 * noise.slot_sigma, protocol::kNoiseHeadroom);
    }
  }
}

// The sensitivity over sigma of all that one report can move. It is added up from the sigmas alone.
double MuWithLadder(const TaskParameters& task) {
  const Noise noise = Calibrate(task);
  double squares = 0;
  const auto add = [&](int64_t change, int64_t sigma) {
    squares += 2 * std::pow(static_cast<double>(change) / static_cast<double>(sigma), 2);
    EXPECT_LT(10 * sigma, protocol::kNoiseHeadroom);
    EXPECT_LE(sigma, DiscreteGaussian::kMaxSigma);
  };
  for (const CountTest& test :
       {noise.on_one_model, noise.other_on_one_model, noise.pool, noise.on_all_models[0],
        noise.on_all_models[1], noise.on_all_models[2]})
    add(1, test.sigma);
  for (const profile::Histogram& histogram : task.layout->histograms())
    add(histogram.mass, noise.SigmaOf(histogram));
  for (const profile::Histogram& histogram : task.layout->application_part()->histograms())
    add(histogram.mass, std::min(noise.SigmaOf(histogram, 0), noise.SigmaOf(histogram, 2)));
  return std::sqrt(squares);
}

TEST(Calibration, WithALadderOneReportAndAMonthKeepToTheirBudgets) {
  for (const Guarantee guarantee : {Guarantee(),
                                    {1, 1e-6},
                                    {16, 1e-4},
                                    {protocol::kMostEpsilon, 0.01},
                                    {protocol::kLeastEpsilon, protocol::kLeastDelta}}) {
    const TaskParameters task = Noised("standard", guarantee);
    const Noise noise = Calibrate(task);
    const double mu = MuWithLadder(task);
    EXPECT_LE(mu * mu / 2, noise.loss.rho * (1 + 1e-9));
    EXPECT_LE(ExactDelta(mu, guarantee.epsilon), guarantee.delta / 2);
    EXPECT_DOUBLE_EQ(LossOf(task, 1, 1).rho, noise.loss.rho);
    EXPECT_LE(LossOf(task, 30, 30).rho, LossOf(Noised("full", guarantee), 30, 30).rho);
    for (size_t level = 0; level < protocol::kLadder.size(); ++level) {
      const CountTest& test = noise.on_all_models.at(level);
      const int64_t hardest = task.min_cohort + protocol::kLadder.at(level).most_reports - 1;
      EXPECT_LE(NormalBelow(static_cast<double>(hardest - test.threshold) /
                            static_cast<double>(test.sigma)),
                guarantee.delta / 24);
    }
  }
  const auto month = GuaranteeOver(Noised("standard"), 30 * protocol::kDaySeconds);
  EXPECT_THAT(month.value_or(Guarantee{99}).epsilon,
              testing::AllOf(testing::Gt(29), testing::Le(30)));
}

// Reports that are far apart can all be carried, so their number alone does not give the loss.
TEST(Calibration, TheLossOfReportsDependsOnTheirSpan) {
  const TaskParameters task = Noised("standard");
  EXPECT_GT(LossOf(task, 4, 30).rho, 2 * 4 * Calibrate(task).loss.rho);
  EXPECT_GT(LossOf(task, 30, 365).rho, 2 * LossOf(task, 30, 30).rho);
  EXPECT_EQ(LossOf(Noised("full"), 30, 365).rho, LossOf(Noised("full"), 30, 30).rho);
}

// The aggregator and the collector each work these out, so they are part of the protocol.
TEST(Calibration, TheDefaultsArePinned) {
  const Noise full = Calibrate(Noised("full"));
  EXPECT_EQ(std::tuple(full.slot_sigma, full.pool.sigma, full.threshold()),
            std::tuple(612'300, 6, 52));
  EXPECT_EQ(Calibrate(Noised("compact")).slot_sigma, 353'512);
  const Noise standard = Calibrate(Noised("standard"));
  std::vector<int64_t> values = {standard.slot_sigma, standard.early_slot_sigma,
                                 standard.detail_threshold};
  for (const CountTest& test :
       {standard.on_one_model, standard.on_all_models[0], standard.on_all_models[1],
        standard.on_all_models[2], standard.other_on_one_model, standard.pool})
    values.insert(values.end(), {test.sigma, test.threshold});
  EXPECT_THAT(values, testing::ElementsAre(1381537, 1855516, 394, 18, 117, 7, 58, 8, 65, 5, 51, 42,
                                           394, 12, 85));
  EXPECT_FALSE(Calibrate({}).is_on());
}

TEST(Sizing, ShorterPeriodsNeverCostMoreInADay) {
  EXPECT_EQ(WithShortestPeriod(Noised("standard"), 1'000'000), Noised("standard"));
  for (const auto& [gpus, seconds] :
       {std::pair(100'000, 86400), {250'000, 21600}, {1'000'000, 3600}}) {
    const TaskParameters task = WithShortestPeriod(Noised("full"), gpus);
    EXPECT_EQ(task.period_seconds, seconds);
    const Guarantee daily = GuaranteeOver(task, 86400).value_or(Guarantee{99, 1});
    EXPECT_TRUE(daily.epsilon <= 4 && daily.epsilon > 3.9 && daily.delta <= 1e-6) << daily.epsilon;
  }
}

ReleasePlan PlanOneCohort(const TaskParameters& task, int64_t reports, Random& random) {
  return PlanRelease(task, 0, {{{Subcohort{{{1}}}, reports}}}, random);
}

// Delta is large here, so that the rate can be seen.
TEST(ReleasePlanner, UnderKNeverAppearsAndExactlyKOnlyAsDeltaAllows) {
  constexpr int kTrials = 100'000;
  const TaskParameters task = Noised("compact", {4, 0.01});
  SeededRandom random(1);
  const CountTest test = Calibrate(task).pool;
  DiscreteGaussian gaussian(random);
  const auto appearances = [&](int64_t reports, int trials) {
    int seen = 0;
    for (int i = 0; i < trials; ++i) seen += ApplyTest(test, 20, reports, gaussian) ? 1 : 0;
    return seen;
  };
  EXPECT_EQ(appearances(19, kTrials), 0);
  const int at_k = appearances(20, kTrials);
  EXPECT_GT(at_k, 0);
  EXPECT_LE(at_k, kTrials * 0.01 / 8);
  EXPECT_EQ(appearances(60, 100), 100);
}

// The collector knows every report but one, which is one of two that differ in every histogram, and
// guesses by the likelihood ratio.
double RateOfRightGuesses(const TaskParameters& task, int trials) {
  SeededRandom random(1);
  int right = 0;
  for (int trial = 0; trial < trials; ++trial) {
    const size_t truth = trial % 2;
    profile::Profile seen = PlanOneCohort(task, 500, random).sums.at(0).fleet.noise;
    int64_t for_second = 0;
    for (const profile::Histogram& histogram : task.layout->histograms()) {
      seen[histogram.offset + truth] += histogram.mass;
      for_second += seen[histogram.offset + 1] - seen[histogram.offset];
    }
    if ((for_second > 0) == (truth == 1)) ++right;
  }
  return static_cast<double>(right) / trials;
}

TEST(ReleasePlanner, TheBestMembershipTestDoesNoBetterThanPredicted) {
  constexpr int kTrials = 6000;
  const TaskParameters task = Noised("compact");
  const double rate = RateOfRightGuesses(task, kTrials);
  RecordProperty("rate", std::to_string(rate));
  const Noise noise = Calibrate(task);
  const double predicted = NormalBelow(std::sqrt(2 * 7) / ClassSigmaOf(task) / 2);
  EXPECT_NEAR(rate, predicted, 3 * std::sqrt(0.25 / kTrials));
  EXPECT_LT(NormalBelow(std::sqrt(2 * noise.loss.rho) / 2), 2.0 / 3);
  EXPECT_EQ(RateOfRightGuesses({.layout = task.layout}, 100), 1);
}

}  // namespace
}  // namespace penrose::privacy
