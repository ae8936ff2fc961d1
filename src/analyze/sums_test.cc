#include <cmath>

#include "analyze/distribution.h"
#include "common/base/random.h"
#include "support/fixtures.h"

namespace penrose::analyze {
namespace {

TEST(Distribution, PercentilesAreWithinOnePercentInAnyOrderOfMerging) {
  SeededRandom random(1);
  for (int round = 0; round < 100; ++round) {
    std::vector<int64_t> values(1 + (random.Draw64() % (round % 10 == 0 ? 6000 : 300)));
    std::array<Distribution, 3> parts;
    for (int64_t& value : values) {
      value = static_cast<int64_t>(random.Draw64() >> (13 + (random.Draw64() % 51)));
      parts.at(random.Draw64() % 3).Add(value);
    }
    Distribution forwards;
    Distribution backwards;
    for (size_t i = 0; i < parts.size(); ++i) {
      forwards.Merge(parts.at(i));
      backwards.Merge(parts.at(2 - i));
    }
    std::ranges::sort(values);
    for (int percent = 1; percent <= 100; ++percent) {
      const auto truth = static_cast<double>(values[(((values.size() * percent) + 99) / 100) - 1]);
      ASSERT_NEAR(static_cast<double>(forwards.Percentile(percent)), truth, truth / 125);
      ASSERT_EQ(forwards.Percentile(percent), backwards.Percentile(percent));
    }
    EXPECT_EQ(forwards.variation(), backwards.variation());
  }
}

TEST(Sums, StatisticsEqualThoseWorkedByHand) {
  Moments large;
  Moments shifted;
  Correlation pairs;
  for (const auto& [x, y] :
       {std::pair(2, 1), {4, 3}, {4, 2}, {4, 5}, {5, 4}, {5, 6}, {7, 8}, {9, 7}}) {
    large.Add(1'000'000'000'000'000 + x);
    shifted.Add(x + 3);
    pairs.Add(x, -y);
  }
  EXPECT_DOUBLE_EQ(large.variance(), 4);
  EXPECT_DOUBLE_EQ(pairs.r().value_or(0), -31 / std::sqrt(32.0 * 42));
  EXPECT_DOUBLE_EQ(StandardisedDifference(shifted, pairs.x).value_or(0), 3 / std::sqrt(32.0 / 7));
  EXPECT_EQ(Correlation().r(), std::nullopt);
}

}  // namespace
}  // namespace penrose::analyze
