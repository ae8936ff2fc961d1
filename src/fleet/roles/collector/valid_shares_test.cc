#include "fleet/roles/collector/valid_shares.h"

#include <gmock/gmock.h>

#include "fleet/privacy/calibration.h"
#include "fleet/privacy/discrete_gaussian.h"

namespace penrose::collector {
namespace {

using testing::DoubleNear;
using testing::Pointwise;

TEST(ValidShares, AreTheNearestThatAddUpToOne) {
  std::array shares = {0.8, 0.45, 0.05, -0.3};
  ProjectOntoSimplex(shares);
  EXPECT_THAT(shares, Pointwise(DoubleNear(1e-12), {0.675, 0.325, 0.0, 0.0}));
}

TEST(ValidShares, TheFleetDecidesOnlyWhatTheNoiseLeavesOpen) {
  const std::vector<Estimate> fleet = {{"", 0.6}, {"", 0.4}, {"", 0}, {"", 0}};
  const auto likeliest = [&](double error) {
    const std::vector<Estimate> measured = {
        {"", 0.9, error}, {"", 0.07, error}, {"", 0.07, error}, {"", -0.04, error}};
    return LikeliestClasses(measured, fleet, 0.3);
  };
  const std::vector<double> noisy = likeliest(0.1);
  EXPECT_GT(noisy[1], 0.05);
  EXPECT_LT(noisy[2], 0.01);
  EXPECT_NEAR(noisy[0] + noisy[1] + noisy[2] + noisy[3], 1, 1e-12);
  EXPECT_THAT(likeliest(0.001), Pointwise(DoubleNear(0.015), {0.9, 0.07, 0.07, 0.0}));
}

TEST(ValidShares, SharesByReportsSteadyThoseByTimeOnlyAsFarAsTheyAgree) {
  const profile::Layout& layout = profile::Layout::Standard();
  const profile::Histogram& time = layout.Named("time");
  const profile::Histogram& by_reports = layout.Named("time_by_reports");
  const auto shown_for = [&](double first_by_time) {
    Pool pool{.shares = std::vector<double>(layout.slots()),
              .errors = std::vector<double>(layout.slots()),
              .time_by_class = std::vector<Estimate>(time.size()),
              .measured_by = {{"time", 100}, {"family", 0}}};
    std::ranges::fill(time.In(pool.errors), 0.08);
    std::ranges::fill(by_reports.In(pool.errors), 0.01);
    std::ranges::copy(std::array{first_by_time, 1 - first_by_time}, time.In(pool.shares).begin());
    std::ranges::copy(std::array{0.3, 0.7}, by_reports.In(pool.shares).begin());
    return WithValidShares(pool, layout).time_by_class[0].share;
  };
  EXPECT_NEAR(shown_for(0.33), 0.3, 0.006);
  EXPECT_NEAR(shown_for(0.8), 0.8, 0.006);
}

TEST(ValidShares, FamiliesThatNeverRanTakeNothingFromThoseThatDid) {
  const profile::Layout& layout = profile::Layout::Standard();
  const profile::Histogram& family = layout.Named("family");
  constexpr std::array kTruth = {0.4, 0.3, 0.2, 0.1};
  constexpr int kRuns = 50;
  SeededRandom random(1);
  privacy::DiscreteGaussian gaussian(random);
  double of_real_ones = 0;
  int bars_holding = 0;
  for (int run = 0; run < kRuns; ++run) {
    Pool pool{.shares = std::vector<double>(layout.slots()),
              .errors = std::vector<double>(layout.slots())};
    for (const auto& [name, sigma] :
         {std::pair("family", 20), std::pair("family_by_reports", 38)}) {
      const profile::Histogram& histogram = layout.Named(name);
      for (size_t bin = 0; bin < histogram.size(); ++bin) {
        histogram.In(pool.shares)[bin] = (bin < kTruth.size() ? kTruth.at(bin) : 0) +
                                         (static_cast<double>(gaussian.Draw(sigma)) / 1000);
        histogram.In(pool.errors)[bin] = privacy::kZ95 * sigma / 1000;
      }
    }
    const Pool shown = WithValidShares(pool, layout);
    for (size_t bin = 0; bin < kTruth.size(); ++bin) {
      of_real_ones += family.In(shown.shares)[bin] / kRuns;
      if (std::abs(family.In(shown.shares)[bin] - kTruth.at(bin)) <= family.In(shown.errors)[bin])
        ++bars_holding;
    }
  }
  EXPECT_GT(of_real_ones, 0.9);
  EXPECT_GE(bars_holding, 0.85 * 4 * kRuns);
}

}  // namespace
}  // namespace penrose::collector
