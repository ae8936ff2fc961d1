#include "analyze/made_trace_test.h"
#include "analyze/report/findings.h"

namespace penrose::analyze {
namespace {

Report TwoKernelsAndACopy() {
  MadeTrace trace;
  trace.Upload(2000, 9);
  trace.Kernel("=sgemm", 30, R"("grid": [8, 2, 1])");
  trace.Kernel("void at::native::relu<float>(int)", 10);
  Report report = trace.Report();
  report.files.at(0).file = "made.json";
  return report;
}

TEST(Report, TextHasAnOverviewAndTheFirstRowsOfEachTable) {
  const std::string text = ReportToText(TwoKernelsAndACopy(), 1);
  EXPECT_THAT(text, testing::StartsWith("made.json: 2 kernels of 2 names, 40 us of kernel time, 1 "
                                        "copy, over 51 us.\n\nDevices\n"));
  EXPECT_THAT(text, testing::HasSubstr("\nKernels (1 of 2)\n"
                                       "Share   Time  Launches  Shapes  Kernel\n"
                                       "75.0%  30 us         1       1  =sgemm\n"));
  EXPECT_THAT(text, testing::Not(testing::HasSubstr("Streams")));
}

TEST(Report, TextShortensAKernelsNameAndCsvKeepsItAsText) {
  const Report report = TwoKernelsAndACopy();
  EXPECT_THAT(ReportToText(report, 2), testing::HasSubstr("  relu<float>\n"));
  const std::string csv = ReportTable().ListToCsv(report, "shapes");
  EXPECT_THAT(csv, testing::HasSubstr("\r\n\"'=sgemm\",\"gemm\",8x2x1,,1,30000,0.75,"));
  EXPECT_THAT(csv, testing::HasSubstr("\r\n\"void at::native::relu<float>(int)\","));
}

TEST(Report, KernelTimeIsAddedUpByFamilyAndByLibrary) {
  MadeTrace trace;
  trace.Upload(2000, 9);
  trace.Kernel("ampere_sgemm_128x64_tn", 10);
  trace.Kernel("volta_sgemm_128x64_nn", 15);
  trace.Kernel("ampere_sgemm_32x32_sliced1x4_tn", 35);
  trace.Kernel("my_softmax", 40);
  const Report report = trace.Report();
  EXPECT_EQ(ReportTable().ListToCsv(report, "families"),
            "family,library,class,kernels,kernel_ns,share\r\n"
            "\"other/softmax\",\"other\",\"softmax\",1,40000,0.4\r\n"
            "\"cuBLAS/gemm 32x32\",\"cuBLAS\",\"gemm\",1,35000,0.35\r\n"
            "\"cuBLAS/gemm 128x64\",\"cuBLAS\",\"gemm\",2,25000,0.25\r\n");
  EXPECT_EQ(ReportTable().ListToCsv(report, "libraries"),
            "library,kernels,kernel_ns,share\r\n"
            "\"cuBLAS\",3,60000,0.6\r\n"
            "\"other\",1,40000,0.4\r\n");
  EXPECT_EQ(report.by_kernel.at(1).family, "cuBLAS/gemm 32x32");
}

TEST(Report, OneThatWasSavedWithoutFamiliesOpens) {
  Json saved = ReportTable().ToJson(TwoKernelsAndACopy());
  ASSERT_EQ(saved.erase("families") + saved.erase("libraries"), 2);
  for (Json& kernel : saved["by_kernel"]) ASSERT_EQ(kernel.erase("family"), 1);
  const test::TemporaryFile file(ToText(saved));
  EXPECT_EQ(ReadSavedReport(file.path()).value_or(Report()).by_kernel.size(), 2);
}

TEST(Report, AnEmptyTableHasItsHeader) {
  EXPECT_EQ(ReportTable().ListToCsv(Report(), "stragglers"),
            "file,rank,device,name,delay_ns,share,evidence\r\n");
}

TEST(Report, ASavedOneIsReadBackAndADamagedOneIsNamed) {
  const auto read = [](const Json& json) {
    const test::TemporaryFile file(ToText(json));
    return ReadSavedReport(file.path());
  };
  const Report report = TwoKernelsAndACopy();
  const Json saved = ReportTable().ToJson(report);
  const Table<Report> lists =
      ReportTable().Select({"files", "time", "devices", "transfers", "by_kernel"});
  EXPECT_EQ(lists.ToJson(read(saved)), lists.ToJson(report));
  EXPECT_FALSE(read({{"traceEvents", Json::array()}}));
  Json damaged = saved;
  damaged["by_kernel"][0].erase("name");
  EXPECT_ERROR(read(damaged), R"(analysis is damaged: "by_kernel": "name" is missing)");
}

TEST(Findings, TheLargestCostComesFirstAndASmallOneIsLeftOut) {
  Report report{.kernels = 1, .kernel_ns = 0};
  report.time = {
      {.span_ns = 1000, .exposed_communication_ns = 300, .idle_ns = 100, .communication_ns = 400}};
  report.idle = {{.range = "load", .idle_ns = 100, .share = 1}};
  report.transfers = {{.direction = "memset", .exposed_ns = 19}};
  std::vector<std::string> sentences;
  for (const Finding& finding : FindingsOf(report)) sentences.push_back(finding.sentence);
  EXPECT_THAT(sentences,
              testing::ElementsAre(
                  "Communication with no computation beside it takes 30.0% of the time (300 ns); "
                  "25.0% of all communication is hidden.",
                  "The GPU is idle 10.0% of the time (100 ns), and for 100.0% of that the host is "
                  "in \"load\"."));
}

}  // namespace
}  // namespace penrose::analyze
