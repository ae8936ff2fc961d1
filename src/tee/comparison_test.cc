#include "tee/comparison.h"

#include "tee/made_trace_test.h"
#include "tee/report/report.h"

namespace penrose::tee {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(TeeCompare, ChargesEachGainToItsCause) {
  MadeTrace off;
  off.Kernel(0, 100).Copy(10, 50, "HtoD", "Pinned -> Device", 2'000'000).Kernel(10, 100);
  off.AllReduce(1, 40, 1000, 2).Kernel(5000, 100);
  MadeTrace on;
  on.Kernel(0, 103).Copy(310, 450, "DtoD", "Managed -> Device", 2'000'000).Kernel(90, 100);
  on.AllReduce(1, 47, 1000, 2).Kernel(4000, 100);
  const Comparison result = Compare({off.Read(), on.Read()});
  EXPECT_EQ(
      AddedTo(result.parts),
      (Added{
          {"kernels", 3}, {"copies", 700}, {"launches", 80}, {"collectives", 7}, {"idle", -1000}}));
  EXPECT_EQ(ToJson(result)["slowdown"],
            (Json{{"span", 5201.0 / 5411}, {"kernels", 350.0 / 340}, {"copies", 9}}));
  EXPECT_EQ(ToJson(result)["matched_copies"],
            Json::parse(R"([{"direction": "host_to_device", "copies": 1, "recorded_as_managed": 1,
                             "bytes": 2000000, "off_ns": 50000, "on_ns": 450000}])"));
  EXPECT_TRUE(result.warnings.empty());
  EXPECT_THAT(Pair(on.Read(), off.Read()).Warnings(),
              ElementsAre(HasSubstr("the order is OFF ON")));
}

TEST(TeeCompare, AStalledKernelCountsAsUnifiedMemory) {
  const auto run = [](int stalled_ns) {
    return ReadWorkload(
        test::TemporaryFile(
            fmt::format("Start (ns),Duration (ns),GrdX,Name\n0,{},1,k\n10,20,,[CUDA memcpy Unified "
                        "Host-to-Device]\n",
                        stalled_ns))
            .path());
  };
  EXPECT_EQ(AddedTo(Compare({run(1000), run(9000)}).parts), (Added{{"unified_memory", 8}}));
}

TEST(TeeCompare, CountsWorkThatOnlyOneRunHas) {
  const Comparison result =
      Compare({MadeTrace().Kernel(0, 5).Kernel(1, 5, 0, "relu").Read(),
               MadeTrace().Kernel(0, 5).Kernel(1, 5).On(1, 7).Kernel(1, 5).Read()});
  EXPECT_EQ(ToJson(result)["operations"], (Json{{"matched", 1}, {"only_off", 1}, {"only_on", 2}}));
  EXPECT_THAT(result.warnings, ElementsAre(HasSubstr("the work differs")));
  EXPECT_EQ(result.slowdown.copies, std::nullopt);
  EXPECT_EQ(SumOf(result.parts).added_ns(), 6000);
}

TEST(TeeCompare, ItsTextLeavesOutCopiesThatThereAreNoneOf) {
  const std::string text =
      ToText(Compare({MadeTrace().Kernel(0, 100).Read(), MadeTrace().Kernel(0, 250).Read()}));
  EXPECT_THAT(text,
              HasSubstr("it takes 2.50x as long. Summed time of kernels 2.50x, of copies -."));
  EXPECT_THAT(text, testing::ContainsRegex("kernels +100 us +250 us +150 us +\\+150.0%"));
  EXPECT_THAT(text, testing::Not(HasSubstr("Matched copies")));
}

TEST(TeeCompare, ATraceWithoutATimelineIsRefused) {
  EXPECT_ERROR(MadeTrace().Call(0, 5).Read(), "no timeline of GPU work");
  EXPECT_ERROR(MadeTrace().Kernel(0, 1).Kernel(2e14, 1).Read(), "a timestamp is corrupt");
}

}  // namespace
}  // namespace penrose::tee
