#include "trace/timeline/time_account.h"

#include "common/base/random.h"
#include "support/fixtures.h"
#include "trace/timeline/compute_shares.h"
#include "trace/timeline/window_weights.h"

namespace penrose::timeline {
namespace {

TEST(TimeAccount, EqualsACountOfEveryNanosecond) {
  constexpr int64_t kLength = 3000;
  constexpr size_t kCategories = 3;
  SeededRandom random(1);
  TimeAccount account(0);
  ComputeShares shares(kCategories);
  // For each nanosecond: the activity that comes first, and the kernels of each category.
  std::vector<size_t> first(kLength, kActivities);
  std::vector<std::vector<size_t>> categories(kLength);
  int64_t gaps_ns = 0;
  for (int64_t start_ns = 0; start_ns < kLength - 100;
       start_ns += static_cast<int64_t>(random.Draw64() % 30)) {
    const auto activity = static_cast<Activity>(random.Draw64() % kActivities);
    const size_t category = random.Draw64() % kCategories;
    const int64_t end_ns = start_ns + static_cast<int64_t>(random.Draw64() % 60);
    gaps_ns += account.Add(activity, start_ns, end_ns);
    if (activity == kCompute) shares.Add(category, start_ns, end_ns);
    for (int64_t at = start_ns; at < end_ns; ++at) {
      first[at] = std::min<size_t>(first[at], activity);
      if (activity == kCompute) categories[at].push_back(category);
    }
  }
  first.resize(account.busy_until_ns());

  const TimeSplit split = account.Finish();
  for (size_t activity = 0; activity < kActivities; ++activity)
    EXPECT_EQ(split.exposed_ns.at(activity), std::ranges::count(first, activity));
  EXPECT_EQ(split.idle_ns, std::ranges::count(first, kActivities));
  EXPECT_EQ(split.idle_ns, gaps_ns);
  std::vector<double> expected_ns(kCategories);
  for (const std::vector<size_t>& running : categories) {
    for (const size_t category : running)
      expected_ns[category] += 1 / static_cast<double>(running.size());
  }
  EXPECT_THAT(shares.Finish(), testing::Pointwise(testing::DoubleNear(1e-6), expected_ns));
}

TEST(WindowWeights, WorkBelongsToTheLastWindowThatOpened) {
  WindowWeights weights;
  EXPECT_EQ(weights.WeightAt(0), 1);
  WindowWeights later;
  later.Add({.start_ns = 500, .duration_ns = 10, .stands_for_ns = 990});
  weights.Add({.start_ns = 100, .duration_ns = 10, .stands_for_ns = 25});
  weights.Merge(later);
  for (const int64_t start_ns : {90, 100, 499}) EXPECT_EQ(weights.WeightAt(start_ns), 2.5);
  for (const int64_t start_ns : {500, 9000}) EXPECT_EQ(weights.WeightAt(start_ns), 99);
}

}  // namespace
}  // namespace penrose::timeline
