#include "fleet/privacy/forecast.h"

#include "support/fixtures.h"

namespace penrose::privacy {
namespace {

TEST(Forecast, CountsOnlyTheReportsOfTracedJobs) {
  EXPECT_FALSE(ForecastOf({}, {}).has_value());
  const auto forecast_of = [](double traced_share) {
    return ForecastOf(
               {.guarantee = protocol::Guarantee()},
               {.gpus = 2000, .traced_share = traced_share, .applications = 40, .gpu_models = 1})
        .value_or(Forecast());
  };
  const Forecast few = forecast_of(1 / 11.0);
  ASSERT_EQ(few.errors.size(), 1);
  EXPECT_NEAR(static_cast<double>(few.errors[0].reports), 123, 3);
  EXPECT_GT(few.outlook.at(0).fleet_error.value_or(1), 0.2);
  EXPECT_THAT(ForecastToText(few),
              testing::AllOf(testing::HasSubstr("trace every job"),
                             testing::HasSubstr("  1 day: epsilon 4, delta 1e-06\n")));
  const Forecast all = forecast_of(1);
  EXPECT_GT(all.outlook.at(2).known_share, 0.7);
  EXPECT_THAT(all.advice, testing::IsEmpty());
}

}  // namespace
}  // namespace penrose::privacy
