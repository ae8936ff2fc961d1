#include <set>

#include "analyze/made_trace_test.h"
#include "analyze/report/comparison.h"

namespace penrose::analyze {
namespace {

std::string CellText(std::optional<int64_t> value) { return value ? std::to_string(*value) : "NA"; }
Report ReportOnShared(const std::string& file) { return ReportOn({test::SharedFolder() / file}); }

TEST(RealTraces, AnalysesHaveTheManifestsTotalsHoweverTheyAreCut) {
  SKIP_WITHOUT_SHARED_FOLDER();
  Options cut = SmallShards(2);
  cut.run_records = 1000;
  for (const test::TsvRow& row : test::ReadManifest()) {
    SCOPED_TRACE(row.at("file"));
    const Report report = ReportOnShared("traces/" + row.at("file"));
    EXPECT_EQ(CellText(report.kernels), row.at("kernels"));
    EXPECT_EQ(CellText(report.distinct_names), row.at("distinct_names"));
    EXPECT_EQ(CellText(report.kernel_ns), row.at("total_kernel_ns"));
    EXPECT_EQ(CellText(report.copies), row.at("memcpys"));
    EXPECT_THAT(report.warnings, testing::IsEmpty());
    const Report in_pieces = ReportOn({test::SharedFolder() / "traces" / row.at("file")}, cut);
    EXPECT_EQ(Json::diff(ReportTable().ToJson(report), ReportTable().ToJson(in_pieces)),
              Json::array());
  }
}

TEST(RealTraces, AnalysesOfAwkwardFilesHaveTheirExpectedTotals) {
  SKIP_WITHOUT_SHARED_FOLDER();
  for (const test::TsvRow& row : test::ReadTsv(test::SharedFolder() / "awkward/EXPECTED.tsv")) {
    const Report report = ReportOnShared("awkward/" + row.at("file"));
    EXPECT_EQ(CellText(report.kernels), row.at("kernels")) << row.at("file");
    EXPECT_EQ(CellText(report.kernel_ns), row.at("kernel_ns")) << row.at("file");
    EXPECT_EQ(CellText(report.kernel_busy_ns), row.at("kernel_busy_ns")) << row.at("file");
    EXPECT_EQ(report.is_partial, row.at("partial") == "yes") << row.at("file");
  }
}

TEST(RealTraces, TheDictionaryCoversTheKernelTimeOfEachMachineLearningTrace) {
  SKIP_WITHOUT_SHARED_FOLDER();
  const std::set<std::string> folders = {"kineto", "xla", "nsys-sqlite", "ncu-csv"};
  int timed_traces = 0;
  for (const test::TsvRow& row : test::ReadManifest()) {
    if (!folders.contains(Path(row.at("file")).parent_path())) continue;
    const Report report = ReportOnShared("traces/" + row.at("file"));
    if (report.kernel_ns.value_or(0) == 0) continue;
    ++timed_traces;
    double covered = 0;
    for (const LibraryRow& library : report.libraries) {
      if (library.library != "other") covered += library.share.value_or(0);
    }
    EXPECT_GE(covered, 0.95) << row.at("file");
  }
  EXPECT_GT(timed_traces, 0);
}

TEST(RealTraces, TheDataLoaderIsNamedWhereItIsToBlame) {
  SKIP_WITHOUT_SHARED_FOLDER();
  const Report report = ReportOnShared("traces/kineto/param-resnet.json.gz");
  EXPECT_THAT(report.Sentences().at(0), testing::HasSubstr("the host is in the data loader"));
  EXPECT_GE(report.idle.at(0).share, 2.0 / 3);
  const Comparison comparison =
      Compare(ReportOnShared("traces/kineto/resnet50-tbplugin-run6-w4.json.gz"),
              ReportOnShared("traces/kineto/resnet50-tbplugin-run5-w0.json.gz"), 0.05);
  EXPECT_THAT(comparison.findings.at(0), testing::HasSubstr("data loader grew"));
}

TEST(RealTraces, StepsAreAsTheGpuRanThem) {
  SKIP_WITHOUT_SHARED_FOLDER();
  const Report ahead = ReportOnShared("traces/kineto/hta-ns-resolution.json.gz");
  ASSERT_EQ(ahead.steps.size(), 5);
  for (const StepRow& step : ahead.steps)
    EXPECT_NEAR(static_cast<double>(step.duration_ns), 96.5e6, 1.5e6);

  const Comparison qwen = Compare(ReportOnShared("traces/kineto/qwen1.5-0.5b-h100.json.gz"),
                                  ReportOnShared("traces/kineto/qwen1.5-0.5b-mi300.json.gz"), 0.05);
  EXPECT_THAT(qwen.findings.at(0), testing::StartsWith("B takes 5.0% less time"));
  const auto kernels = std::ranges::find(qwen.totals, "kernels", &ChangeRow::name);
  EXPECT_NEAR(static_cast<double>(kernels->before_ns), 31.8e6, 0.05e6);

  const Report loading = ReportOnShared("traces/kineto/resnet50-tbplugin-run5-w0.json.gz");
  EXPECT_THAT(ColumnOf(loading.steps, &StepRow::step), testing::ElementsAre(5, 6, 7, 8, 9, 10));
  EXPECT_EQ(loading.launches.value_or(LaunchSummary()).verdict, Verdict::kMixed);
}

// It copies 2^20 doubles, so it reads 8 MiB and writes as much, of which L2 may hold some back.
TEST(RealTraces, AmdsCountersGiveTheBytesThatAKnownKernelMoves) {
  SKIP_WITHOUT_SHARED_FOLDER();
  for (const std::string gpu : {"mi100", "mi200", "mi300x"}) {
    const Report report = ReportOnShared("traces/rocprof/vcopy-pmc-" + gpu + ".csv");
    EXPECT_NEAR(report.counters.at(0).dram_bytes.value_or(0), 15 << 20, 1.05 * (1 << 20)) << gpu;
  }
}

}  // namespace
}  // namespace penrose::analyze
