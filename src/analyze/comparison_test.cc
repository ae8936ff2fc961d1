#include "analyze/comparison.h"

#include "analyze/made_trace_test.h"

namespace penrose::analyze {
namespace {

// The first `unmarked` steps have no range, and a second GPU gets a stray copy if there are any.
Json StepsOf(int steps, int64_t loading, int64_t gemm, int unmarked = 0) {
  MadeTrace trace;
  if (unmarked > 0) trace.Add("gpu_memcpy", "Memcpy HtoD", 0, 1, R"("device": 1)");
  for (int step = 0; step < steps; ++step) {
    const int64_t start = trace.now;
    trace.Kernel("relu", 99);
    trace.Add("user_annotation", "enumerate(DataLoader)",
              std::exchange(trace.now, trace.now + loading), loading);
    trace.Kernel("gemm", gemm - 1);
    if (step >= unmarked)
      trace.Add("user_annotation", fmt::format("ProfilerStep#{}", step), start, trace.now - start);
  }
  return trace.Report();
}

TEST(Comparison, GoesByTheStepAndNamesWhatGrew) {
  const Json base = StepsOf(5, 100, 800);
  EXPECT_EQ(Compare(base, StepsOf(20, 100, 800), 0)["slower"], false);
  EXPECT_EQ(Compare(base, StepsOf(20, 100, 800, 5), 0)["by_kernel"][0]["change_ns"], 0);
  const Json slower_kernel = Compare(base, StepsOf(8, 100, 1000), 0.05);
  EXPECT_EQ(slower_kernel["slower"], true);
  EXPECT_EQ(slower_kernel["by_kernel"][0]["change_ns"], 200'000);
  EXPECT_THAT(slower_kernel["findings"][0].get<std::string>(),
              testing::StartsWith("B takes 20.0% more time than A, from 1 ms to 1.2 ms a step; "
                                  "above all, the time in gemm grew"));
  const Json slower_loader = StepsOf(5, 200, 800);
  EXPECT_THAT(Compare(base, slower_loader, 0.05)["findings"][0].get<std::string>(),
              testing::HasSubstr("data loader grew"));
  EXPECT_EQ(Compare(base, slower_loader, 0.09)["slower"], true);
  EXPECT_EQ(Compare(base, slower_loader, 0.11)["slower"], false);
  EXPECT_EQ(Compare(slower_loader, base, 0)["slower"], false);
}

TEST(Comparison, SaysWhatItCannotCompare) {
  EXPECT_ERROR(Compare(StepsOf(1, 1, 1), MadeTrace().Report(), 0), "B has no kernel times");
  Json damaged = StepsOf(1, 1, 1);
  damaged["by_kernel"][0].erase("name");
  EXPECT_ERROR(Compare(damaged, damaged, 0), "a saved analysis is damaged");
}

}  // namespace
}  // namespace penrose::analyze
