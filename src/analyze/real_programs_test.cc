#include "analyze/made_trace_test.h"
#include "analyze/report/comparison.h"

// What real traces say in their programs' own terms.
namespace penrose::analyze {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

Report ReportOnKineto(const std::string& name) {
  return ReportOn({test::SharedFolder() / "traces/kineto" / (name + ".json.gz")});
}

TEST(RealTraces, DlrmsLastRanksDoNotDependOnTheirClocks) {
  SKIP_WITHOUT_SHARED_FOLDER();
  for (const int64_t shift_us : {0, 3'000'000}) {
    std::deque<test::TemporaryFile> files;
    std::vector<std::string> paths;
    for (int64_t rank = 0; rank < 8; ++rank) {
      Json trace = Json::parse(
          ReadFile(test::SharedFolder() / fmt::format("traces/kineto/dlrm-rank{}.json", rank)));
      for (Json& event : trace["traceEvents"])
        event["ts"] = event.value("ts", int64_t{0}) + (shift_us * (rank * 5 % 8));
      paths.push_back(files.emplace_back(trace.dump()).path());
    }
    const Report report = ReportOn(paths);
    EXPECT_THAT(ColumnOf(report.collectives, &CollectiveRow::last_rank),
                ElementsAre(7, 7, 7, 7, 7, 5, 5, 4));
    EXPECT_THAT(ColumnOf(report.stragglers, &StragglerRow::rank), ElementsAre(7));
    // The kernel's name is SendRecv, and only the range around its launch tells more.
    EXPECT_EQ(report.collectives.at(0).operation, "alltoall");
    EXPECT_EQ(report.collectives.at(4).bytes, 394'241 * 4);
    EXPECT_THAT(ColumnOf(report.anomalies, &AnomalyRow::offset_ns), testing::Each(testing::Ge(0)));
  }
}

TEST(RealTraces, OneOfTheMergedRanksIsAlwaysLast) {
  SKIP_WITHOUT_SHARED_FOLDER();
  EXPECT_THAT(
      ColumnOf(ReportOnKineto("amd-merged-ranks-all").collectives, &CollectiveRow::last_rank),
      testing::AllOf(testing::SizeIs(21), testing::Each(3)));
}

TEST(RealTraces, BucketsOfDifferentSizesAreNotCompared) {
  SKIP_WITHOUT_SHARED_FOLDER();
  EXPECT_THAT(ColumnOf(ReportOnKineto("resnet-act-checkpoint-mi300").anomalies, &AnomalyRow::kind),
              testing::Each(testing::Ne("slow_communication")));
}

TEST(RealTraces, OperatorsExplainIdleTimeAndClasses) {
  SKIP_WITHOUT_SHARED_FOLDER();
  const Report vit = ReportOnKineto("vit-falconsai-h100");
  EXPECT_LT(
      Ratio(RowNamed(vit.operators, kNoOperator).idle_ns, vit.time.value_or(TotalTime()).idle_ns),
      0.34);
  const Report resnet = ReportOnKineto("param-resnet");
  const auto convolution = [](const std::vector<ClassRow>& rows) {
    return std::ranges::find(rows, "convolution", &ClassRow::kernel_class)->share.value_or(0);
  };
  EXPECT_GT(convolution(resnet.operator_classes) - convolution(resnet.classes), 0.2);
}

// Rank 2 lacks one of the step's few collectives, so the step alone does not show how they pair.
TEST(RealTraces, OneStepHasTheCriticalPathThatItHasInTheWholeRun) {
  SKIP_WITHOUT_SHARED_FOLDER();
  const auto path_of = [](const Selection& selection) {
    const Report report = ReportOn({test::SharedFolder() / "new-traces/kineto/torchrec"},
                                   {.scratch = "/tmp"}, selection);
    return PathSummaryTable().Select({"step", "by_cause", "by_rank"}).ToJson(report.critical_path);
  };
  EXPECT_EQ(path_of({.steps = StepRange{5, 5}}), path_of({}));
}

TEST(RealTraces, QwenOnTwoGpus) {
  SKIP_WITHOUT_SHARED_FOLDER();
  const Report h100 = ReportOnKineto("qwen1.5-0.5b-h100");
  EXPECT_NEAR(static_cast<double>(h100.memory.value_or(MemorySummary()).peak_allocated_bytes),
              2.09e9, 0.005e9);
  EXPECT_THAT(h100.Sentences(), testing::Each(testing::Not(HasSubstr("171 launches"))));
  EXPECT_THAT(Compare(h100, ReportOnKineto("qwen1.5-0.5b-mi300"), 0.05).findings,
              testing::Contains(testing::ContainsRegex(
                  "lost .*GEMM.*attention.*won more.*aten::mul.*aten::copy_")));
}

}  // namespace
}  // namespace penrose::analyze
