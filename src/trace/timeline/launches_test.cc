#include "trace/timeline/launches.h"

#include "common/base/random.h"
#include "support/fixtures.h"

namespace penrose::timeline {
namespace {

// Lanes 0 to 2 are of one process, and 3 to 5 of another. The last of each is a stream.
constexpr std::array<uint32_t, 6> kProcessOfLane = {0, 0, 0, 1, 1, 1};

std::vector<std::optional<Launch>> MatchAll(const std::vector<Record>& calls,
                                            const std::vector<Record>& works,
                                            size_t calls_at_once) {
  Spool spool(DefaultScratchFolder(), 10'000);
  SpoolWriter writer(spool, 0, 1500);
  for (const Record& call : calls) writer.Add(Record::kLaunch, call);
  writer.Commit();
  std::vector<std::optional<Launch>> launches;
  LaunchMatcher(spool, 0, kProcessOfLane, calls_at_once).Match(works, launches);
  return launches;
}

// The rule of launches.h, by looking at every call.
std::optional<Launch> LaunchOf(const Record& work, const std::vector<Record>& calls) {
  std::optional<Launch> last_before;
  std::optional<Launch> first_after;
  for (const Record& call : calls) {
    if (call.correlation != work.correlation ||
        kProcessOfLane.at(call.lane) != kProcessOfLane.at(work.lane))
      continue;
    const Launch launch{call.start_ns, call.end_ns, call.lane};
    if (call.start_ns <= work.start_ns) {
      last_before = std::max(last_before.value_or(launch), launch);
    } else {
      first_after = std::min(first_after.value_or(launch), launch);
    }
  }
  return last_before ? last_before : first_after;
}

TEST(LaunchMatcher, FollowsItsRuleWhateverTheIdsAndTheMemory) {
  SeededRandom random(1);
  const auto below = [&](int64_t limit) { return static_cast<int64_t>(random.Draw64() % limit); };
  for (const int64_t distinct_ids : {3, 400, 100'000}) {
    std::vector<Record> calls;
    for (int64_t i = 0; i < 4000; ++i) {
      const int64_t start_ns = i + below(20);
      calls.push_back({start_ns, start_ns + below(9), i % distinct_ids,
                       static_cast<uint32_t>((3 * below(2)) + below(2)), 0});
    }
    std::vector<Record> works;
    for (int64_t start_ns = 1800; start_ns < 2100; ++start_ns) {
      const int64_t id = below(4) == 0 ? below(4200) : start_ns - below(30);
      works.push_back({start_ns, start_ns, below(50) == 0 ? kNoCorrelation : id % distinct_ids,
                       static_cast<uint32_t>((3 * below(2)) + 2), 0});
    }
    std::vector<std::optional<Launch>> expected;
    for (const Record& work : works) expected.push_back(LaunchOf(work, calls));
    for (const size_t calls_at_once : {1, 700, 100'000})
      EXPECT_TRUE(MatchAll(calls, works, calls_at_once) == expected)
          << distinct_ids << " ids, " << calls_at_once << " at once";
  }
}

TEST(LaunchMatcher, FindsACallAHundredThousandCallsBack) {
  std::vector<Record> calls;
  for (int64_t i = 0; i < 100'000; ++i) calls.push_back({10 * i, (10 * i) + 4, i, 0, 0});
  EXPECT_THAT(MatchAll(calls,
                       {{2'000'000, 2'000'001, 1, 2, 0},
                        {2'000'000, 2'000'001, 1, 5, 0},
                        {2'000'002, 2'000'003, 99'999, 2, 0}},
                       1000),
              testing::ElementsAre(Launch{10, 14, 0}, std::nullopt, Launch{999'990, 999'994, 0}));
}

}  // namespace
}  // namespace penrose::timeline
