#include "fleet/privacy/forecast.h"

#include "support/fixtures.h"

namespace penrose::privacy {
namespace {

TEST(Forecast, CoversOnlyCohortsThatWouldBeReleased) {
  EXPECT_FALSE(ForecastOf({}, 1000).has_value());
  const Forecast forecast =
      ForecastOf({.guarantee = protocol::Guarantee()}, 1000).value_or(Forecast());
  ASSERT_EQ(forecast.errors.size(), 2);
  EXPECT_EQ(forecast.errors[1].reports, 100);
  EXPECT_NEAR(forecast.errors[1].error, 10 * forecast.errors[0].error, 1e-12);
  EXPECT_THAT(ForecastToText(forecast), testing::HasSubstr("  1 day: epsilon 4, delta 1e-06\n"));
}

}  // namespace
}  // namespace penrose::privacy
