#include "fleet/profile/rounding.h"

#include <gtest/gtest.h>

#include <cmath>
#include <numeric>

namespace penrose::profile {
namespace {

TEST(Rounding, IsUnbiasedAndStaysWithinItsVariance) {
  constexpr int kReports = 20'000;
  const Layout& layout = Layout::Compact();
  const Histogram& time = layout.Named("time");
  Profile profile(layout.slots());
  // The fourth is half of a step.
  std::ranges::copy(std::array{300, 40'000, 0, 2185, 23'051}, time.In(profile).begin());
  SeededRandom random(1);
  std::vector<double> errors(time.size());
  std::vector<double> squares(time.size());
  for (int i = 0; i < kReports; ++i) {
    const Profile rounded = RoundToSteps(layout, profile, 15, random);
    ASSERT_EQ(std::reduce(rounded.begin(), rounded.end()), layout.mass());
    for (size_t bin = 0; bin < time.size(); ++bin) {
      const double error = time.ToReports(time.In(rounded)[bin] - time.In(profile)[bin]);
      errors[bin] += error;
      squares[bin] += error * error;
    }
  }
  for (size_t bin = 0; bin < time.size(); ++bin) {
    const double variance =
        RoundingVariance(15, kReports, kReports * time.ToReports(time.In(profile)[bin]));
    EXPECT_LE(std::abs(errors[bin]), 4 * std::sqrt(variance)) << bin;
    EXPECT_LE(squares[bin], 1.05 * variance) << bin;
  }
  EXPECT_NEAR(squares[3] / RoundingVariance(15, kReports, kReports), 1, 0.01);
}

// 30 reports with a twentieth of a step each leave the slot empty one time in five.
TEST(Rounding, ASlotThatWasRoundedToZeroStillHasAnError) {
  EXPECT_GT(2 * std::sqrt(RoundingVariance(15, 30, 0)), 30 * 0.05 / 15);
  EXPECT_EQ(RoundingVariance(0, 30, 0), 0);
}

// The collector tells from equal totals that every report has measured a histogram.
TEST(Rounding, EqualTotalsStayEqual) {
  const Layout& layout = Layout::Compact();
  Profile profile(layout.slots());
  layout.Named("activity").In(profile)[0] = 7000;
  std::ranges::copy(std::array{1000, 2500, 3500}, layout.Named("time").In(profile).begin());
  SeededRandom random(1);
  for (int i = 0; i < 100; ++i) {
    const Profile rounded = RoundToSteps(layout, profile, 15, random);
    const auto time = layout.Named("time").In(rounded);
    ASSERT_EQ(std::reduce(time.begin(), time.end()), layout.Named("activity").In(rounded)[0]);
  }
}

}  // namespace
}  // namespace penrose::profile
