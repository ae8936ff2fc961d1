#include "analyze/made_trace_test.h"
#include "analyze/report/comparison.h"

namespace penrose::analyze {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

constexpr int64_t kOrigin = 7'000'000'000;

// What the profiler recorded of a kernel; nothing if it has no duration.
struct RecordedKernel {
  int64_t start;
  std::optional<int64_t> duration = 90;
  bool has_call = true;
};

// 300 kernels of 90 us, one every 100 us and each launched 20 us before, as `spoil` leaves them.
template <typename Spoil>
MadeTrace SpoiltTrace(const Spoil& spoil, std::string_view call = "cudaLaunchKernel") {
  MadeTrace trace;
  for (int64_t i = 0; i < 300; ++i) {
    RecordedKernel kernel{kOrigin + (100 * i)};
    spoil(i, kernel);
    const std::string id =
        kernel.has_call ? trace.Call(kOrigin + (100 * i) - 20, call) : R"("correlation": 0)";
    if (kernel.duration) trace.Add("kernel", "k", kernel.start, *kernel.duration, id);
  }
  return trace;
}

// It must not depend on where slices end.
Report ReportHoweverCut(const MadeTrace& trace) {
  Report report = trace.Report();
  const Table<Report> figures =
      ReportTable().Select({"kernels", "skipped", "time", "launches", "findings"});
  EXPECT_EQ(figures.ToJson(trace.Report(SmallShards(2))), figures.ToJson(report));
  return report;
}

int64_t SpanOf(const Report& report) { return report.time.value_or(TotalTime()).span_ns; }
LaunchSummary LaunchesOf(const Report& report) { return report.launches.value_or(LaunchSummary()); }

TEST(Contradictions, ASoundTraceHasNoneAlthoughItsEndsAreRaggedAndItsClocksALittleApart) {
  MadeTrace trace = SpoiltTrace([](int64_t i, RecordedKernel& kernel) {
    kernel.start -= 60;
    // It overlaps the next, as dependent launch allows.
    if (i % 7 == 0) kernel.duration = 130;
  });
  trace.Add("kernel", "left_over", kOrigin - 500, 400, R"("correlation": 5)");
  for (int i = 0; i < 100; ++i) trace.Call(kOrigin + 29'890);
  EXPECT_THAT(ReportHoweverCut(trace).warnings, IsEmpty());
}

TEST(Contradictions, WorkWhoseStartIsLostIsSetAside) {
  const std::vector<RecordedKernel> faults = {
      {0, 0}, {0, 90}, {0, kOrigin + 5090}, {kOrigin - 3'600'000'000, 90}};
  for (const RecordedKernel& fault : faults) {
    const Report report = ReportHoweverCut(SpoiltTrace([&](int64_t i, RecordedKernel& kernel) {
      if (i == 50) kernel = fault;
    }));
    EXPECT_EQ(SpanOf(report), 29'990'000) << fault.start;
    EXPECT_EQ(report.kernel_ns, 299 * 90'000);
    EXPECT_EQ(report.skipped, 1);
    EXPECT_THAT(report.warnings, ElementsAre(HasSubstr("skipped 1 record")));
  }
}

TEST(Contradictions, OneCorruptTimeOfAnyKindLeavesTheSpanAsItWas) {
  const std::vector<RecordedKernel> faults = {
      {0, 90, false}, {kOrigin + 4'294'967, 90}, {kOrigin + 5000, 0}};
  for (const RecordedKernel& fault : faults) {
    const Report report = ReportHoweverCut(SpoiltTrace([&](int64_t i, RecordedKernel& kernel) {
      if (i == 50) kernel = fault;
    }));
    EXPECT_EQ(SpanOf(report), 29'990'000) << fault.start;
    EXPECT_EQ(report.skipped, 1);
  }
  MadeTrace long_copy = SpoiltTrace([](int64_t, RecordedKernel&) {});
  long_copy.Add("gpu_memcpy", "Memcpy HtoD", kOrigin + 5092, 4'294'967);
  MadeTrace long_last = SpoiltTrace([](int64_t i, RecordedKernel& kernel) {
    if (i == 299) kernel.duration = 4'294'967;
  });
  long_last.Add("cuda_runtime", "cudaStreamSynchronize", kOrigin + 29'890, 100);
  for (const MadeTrace& trace : {long_copy, long_last}) {
    const Report report = ReportHoweverCut(trace);
    EXPECT_EQ(SpanOf(report), 29'990'000);
    EXPECT_THAT(report.warnings, ElementsAre(HasSubstr("shortened 1 record")));
  }
}

TEST(Contradictions, WorkThatTheHostWaitedForWasNotStillQueued) {
  MadeTrace trace = SpoiltTrace([](int64_t, RecordedKernel&) {});
  for (int i = 0; i < 20; ++i) trace.Call(kOrigin + 29'890);
  EXPECT_EQ(LaunchesOf(trace.Report()).without_work, 0);
  trace.Add("cuda_runtime", "cudaDeviceSynchronize", kOrigin + 29'900, 2000);
  EXPECT_EQ(LaunchesOf(ReportHoweverCut(trace)).without_work, 20);
}

TEST(Contradictions, AKernelWithoutAnIdMayBeThatOfACallWithoutWork) {
  MadeTrace trace = SpoiltTrace([](int64_t i, RecordedKernel& kernel) {
    if (i % 10 == 5) kernel.duration.reset();
  });
  EXPECT_TRUE(trace.Report().lacks_work());
  for (int64_t i = 5; i < 300; i += 10)
    trace.Add("kernel", "k", kOrigin + (100 * i), 90, R"("correlation": 0)");
  EXPECT_EQ(LaunchesOf(trace.Report()).without_work, 0);
}

TEST(Contradictions, ARankThatLostAllItsWorkIsNoticed) {
  const test::TemporaryFile whole(SpoiltTrace([](int64_t, RecordedKernel&) {}).ToText());
  const test::TemporaryFile empty(
      SpoiltTrace([](int64_t, RecordedKernel& kernel) { kernel.duration.reset(); }).ToText());
  const Report report = ReportOn({whole.path(), empty.path()});
  EXPECT_TRUE(report.lacks_work());
  EXPECT_THAT(report.warnings, Contains(HasSubstr("300 of 300")));
}

TEST(Contradictions, OneRunInTwoFilesIsNamed) {
  const std::string text = SpoiltTrace([](int64_t, RecordedKernel&) {}).ToText();
  const test::TemporaryFile first(text);
  const test::TemporaryFile second(R"({"traceEvents": )" + text + "}");
  EXPECT_THAT(ReportOn({first.path(), second.path()}).warnings,
              ElementsAre(HasSubstr("count twice")));
}

TEST(Contradictions, KernelsThatOverrunTheirStreamAreCutAtTheNext) {
  const Report report = ReportHoweverCut(SpoiltTrace([](int64_t i, RecordedKernel& kernel) {
    if (i == 50 || i == 51 || i == 255) kernel.duration = 3'600'000'000;
  }));
  EXPECT_EQ(SpanOf(report), 29'990'000);
  EXPECT_EQ(report.kernel_ns, (297 * 90'000) + (3 * 100'000));
  EXPECT_THAT(report.warnings, ElementsAre(HasSubstr("shortened 3 records")));
  EXPECT_THAT(report.anomalies, IsEmpty());
}

TEST(Contradictions, KernelsMayOverlapWhereTheStreamIsNotRecorded) {
  std::string table =
      "API Start (ns),API Dur (ns),Kernel Start (ns),Kernel Dur (ns),GridXYZ,Kernel Name\n";
  table += "1,1,10,900000000,1 1 1,long\n3,1,20,10,1 1 1,short\n";
  const test::TemporaryFile file(table);
  EXPECT_EQ(ReportOn({file.path()}).kernel_ns, 900'000'010);
}

TEST(Contradictions, ClocksThatDisagreeLoseNoWorkAndGiveNoVerdict) {
  const Report report = ReportHoweverCut(SpoiltTrace([](int64_t, RecordedKernel& kernel) {
    kernel.start -= 5000;
    kernel.duration = 10;
  }));
  EXPECT_EQ(report.kernels, 300);
  EXPECT_EQ(LaunchesOf(report).verdict, Verdict::kUnknown);
  EXPECT_EQ(LaunchesOf(report).waiting_for_host_ns, std::nullopt);
  EXPECT_THAT(report.warnings, ElementsAre(HasSubstr("in 300 of 300 cases, by up to 4.98 ms")));
}

TEST(Contradictions, LaunchesWithoutWorkMakeIdleTimeNoEvidence) {
  for (const char* call : {"cudaLaunchKernel", "hipGraphLaunch"}) {
    const Report report = ReportHoweverCut(SpoiltTrace(
        [](int64_t i, RecordedKernel& kernel) {
          if (i >= 20 && i < 260) kernel.duration.reset();
        },
        call));
    EXPECT_EQ(LaunchesOf(report).without_work, 240);
    EXPECT_EQ(LaunchesOf(report).verdict, Verdict::kUnknown);
    EXPECT_THAT(report.warnings, ElementsAre(HasSubstr("no work was recorded for 240 of 300")));
    EXPECT_THAT(report.anomalies, IsEmpty());
    EXPECT_THAT(report.Sentences(), Not(Contains(HasSubstr("The GPU is idle"))));
    EXPECT_ERROR(RequireWithinThreshold(Compare(report, report, 0)), "B lacks some of its work");
  }
  const Report stopped_early = ReportHoweverCut(SpoiltTrace([](int64_t i, RecordedKernel& kernel) {
    if (i >= 100) kernel.duration.reset();
  }));
  EXPECT_EQ(LaunchesOf(stopped_early).without_work, 199);
}

TEST(Contradictions, LaunchesThatBuildAGraphLackNothing) {
  MadeTrace trace = SpoiltTrace([](int64_t i, RecordedKernel& kernel) {
    if (i >= 20 && i < 260) kernel.duration.reset();
  });
  trace.Add("cuda_runtime", "cudaStreamBeginCapture", kOrigin + 1950, 1);
  trace.Add("cuda_runtime", "cudaStreamEndCapture", kOrigin + 25'950, 1);
  EXPECT_THAT(ReportHoweverCut(trace).warnings, IsEmpty());
}

TEST(Contradictions, AGapBeforeWorkWithoutALaunchIsNotBlamedOnTheHost) {
  const auto report = [](int64_t duration, int calls_every) {
    return ReportHoweverCut(SpoiltTrace([&](int64_t i, RecordedKernel& kernel) {
      kernel.duration = duration;
      kernel.has_call = calls_every > 0 && i % calls_every == 0;
    }));
  };
  EXPECT_EQ(LaunchesOf(report(10, 1)).verdict, Verdict::kCpuBound);
  EXPECT_EQ(LaunchesOf(report(55, 1)).verdict, Verdict::kMixed);
  EXPECT_EQ(LaunchesOf(report(10, 10)).verdict, Verdict::kUnknown);
  EXPECT_THAT(report(10, 10).warnings,
              ElementsAre(HasSubstr("no launch call was found for 270 of 300")));
  EXPECT_THAT(report(10, 0).Sentences(), Contains(HasSubstr("there are no launch calls")));
  EXPECT_EQ(LaunchesOf(report(95, 0)).verdict, Verdict::kGpuBound);
}

TEST(Contradictions, AFileThatIsCutBeforeItsKernelsIsSaidToBe) {
  const std::string text =
      SpoiltTrace([](int64_t, RecordedKernel& kernel) { kernel.duration.reset(); }).ToText();
  const test::TemporaryFile file(text.substr(0, 1000));
  EXPECT_THAT(ReportOn({file.path()}).Sentences(), ElementsAre(HasSubstr("The file is cut short")));
}

}  // namespace
}  // namespace penrose::analyze
