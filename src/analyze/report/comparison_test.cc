#include "analyze/report/comparison.h"

#include "analyze/made_trace_test.h"

namespace penrose::analyze {
namespace {

// The first `unmarked` steps have no range, and a second GPU gets a stray copy if there are any.
Report StepsOf(int steps, int64_t loading, int64_t gemm, int unmarked = 0) {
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
  const Report base = StepsOf(5, 100, 800);
  EXPECT_EQ(Compare(base, StepsOf(20, 100, 800), 0).is_slower, false);
  EXPECT_EQ(Compare(base, StepsOf(20, 100, 800, 5), 0).by_kernel.at(0).change_ns, 0);
  const Comparison slower_kernel = Compare(base, StepsOf(8, 100, 1000), 0.05);
  EXPECT_EQ(slower_kernel.is_slower, true);
  EXPECT_EQ(slower_kernel.by_kernel.at(0).change_ns, 200'000);
  EXPECT_THAT(slower_kernel.findings.at(0),
              testing::StartsWith("B takes 20.0% more time than A, from 1 ms to 1.2 ms a step; "
                                  "above all, the time in gemm grew"));
  const Report slower_loader = StepsOf(5, 200, 800);
  EXPECT_THAT(Compare(base, slower_loader, 0.05).findings.at(0),
              testing::HasSubstr("data loader grew"));
  EXPECT_EQ(Compare(base, slower_loader, 0.09).is_slower, true);
  EXPECT_EQ(Compare(base, slower_loader, 0.11).is_slower, false);
  EXPECT_EQ(Compare(slower_loader, base, 0).is_slower, false);
}

TEST(Comparison, SaysWhatItCannotCompare) {
  EXPECT_ERROR(Compare(StepsOf(1, 1, 1), MadeTrace().Report(), 0), "B has no kernel times");
}

TEST(Comparison, TextListsOnlyTheKernelsThatGotSlower) {
  EXPECT_THAT(ComparisonToText(Compare(StepsOf(5, 100, 801), StepsOf(5, 100, 1001), 0.05), 8),
              testing::HasSubstr("\nKernels that got slower\n"
                                 "     A     B   B - A  Change  Kernel\n"
                                 "800 us  1 ms  200 us  +25.0%  gemm\n\nFindings\n"));
}

TEST(Comparison, WhatIsMissingDoesNotPassForTimeSaved) {
  Comparison comparison = Compare(StepsOf(5, 100, 800), StepsOf(5, 100, 1000), 0.07);
  EXPECT_ERROR(RequireWithinThreshold(comparison), "by more than 7%");
  comparison.is_slower = false;
  EXPECT_NO_THROW(RequireWithinThreshold(comparison));
  comparison.before.files.emplace_back();
  EXPECT_NO_THROW(RequireWithinThreshold(comparison))
      << "B may hold the same processes in one file";
  comparison.before.streams.emplace_back();
  EXPECT_ERROR(RequireWithinThreshold(comparison), "B has fewer traces");
  comparison.after.is_partial = true;
  EXPECT_ERROR(RequireWithinThreshold(comparison), "B is partial");
}

}  // namespace
}  // namespace penrose::analyze
