#include "fleet/dashboard/export.h"
#include "fleet/dashboard/results_csv.h"
#include "fleet/dashboard/results_metrics.h"
#include "fleet/dashboard/results_text.h"
#include "support/fixtures.h"
#include "support/keys.h"

namespace penrose::dashboard {
namespace {

using testing::HasSubstr;

collector::Results ResultsNamed(const std::string& name) {
  const TemporaryFolder folder;
  const protocol::Task task = test::NewTask(
      {.layout = test::SmallParameters().layout, .period_seconds = 100, .min_cohort = 1});
  collector::Store store(folder.path() / "db", task.id());
  store.AddPeriod(3, std::vector<collector::CohortResult>{{3, {{1}}, 1, test::ProfileWith(1)}});
  store.Rename("app-010000000000", name);
  return PoolResults(collector::Archive::Of(task, store), {3});
}

TEST(ResultsJson, HasTheDocumentedKeys) {
  const Json json = Json::parse(ExportJson(ResultsNamed("a")).Whole());
  EXPECT_EQ(json["periods"][0]["start"], "1970-01-01T00:05:00Z");
  const Json& application = json["applications"][0];
  EXPECT_EQ(application["name"], "a");
  EXPECT_EQ(application["gpu"], "unknown");
  EXPECT_EQ(application["reports"], 1);
  const Json& duration = application["histograms"]["kernel_duration"];
  EXPECT_EQ(duration["edges_ns"].size(), duration["share"].size() + 1);
  EXPECT_EQ(duration["error"].size(), duration["share"].size());
  EXPECT_EQ(duration["edges_ns"][1], 1000);
  EXPECT_EQ(duration["share"][1], 1.0);
  EXPECT_EQ(application["histograms"]["dram"]["measured_by"], 0);
}

TEST(ResultsCsv, NamesStayTextAndUnmeasuredHistogramsAreAbsent) {
  const std::string csv = ExportCsv(ResultsNamed("=1+1;\"x\",y")).Whole();
  EXPECT_THAT(csv, HasSubstr("\r\n\"'=1+1;\"\"x\"\",y\",unknown,1,"));
  EXPECT_THAT(csv, HasSubstr(",kernel_duration,1,,,,,1000,4000,ns,1,0\r\n"));
  EXPECT_THAT(csv, testing::Not(HasSubstr("dram")));
}

TEST(ApplicationsCsv, NamesStayTextAndUnmeasuredFiguresAreEmpty) {
  const std::string csv = ApplicationsToCsv(ResultsNamed("@SUM(A1)"));
  EXPECT_THAT(csv,
              HasSubstr(",pressure_tensor,pressure_tensor_error\r\n\"'@SUM(A1)\",unknown,1,1,"));
  EXPECT_THAT(csv, testing::EndsWith(",1,0,,,,\r\n"));
}

TEST(ResultsMetrics, NamesStayLabelsAndUnmeasuredFiguresHaveNoSeries) {
  const std::string text = ResultsToMetrics(ResultsNamed(R"(a"} 1 \)"));
  EXPECT_THAT(text,
              HasSubstr(R"(penrose_application_gpus{application="a\"} 1 \\",gpu="unknown"} 1)"));
  EXPECT_THAT(text, HasSubstr(R"(penrose_fleet_pressure_ratio{pressure="short_launches"} 1)"));
  EXPECT_THAT(text, testing::Not(HasSubstr(R"(pressure="dram")")));
}

TEST(ResultsText, HasALineForEachApplicationAndForTheFleet) {
  const std::string text = ResultsToText(ResultsNamed(std::string(60, 'a')));
  EXPECT_THAT(text, testing::ContainsRegex("\na{48}\\.\\.\\. +unknown +1 .* 1 us to 4 us\n"));
  EXPECT_THAT(text, testing::ContainsRegex("\n\\(whole fleet\\) +any +1 "));
}

TEST(ResultsText, SaysWhyResultsAreMissing) {
  collector::Results results{.task = test::NewTask()};
  collector::Archive archive{.task = results.task};
  EXPECT_THAT(DescribeGaps(archive, results),
              testing::ElementsAre(HasSubstr("a period with at least 3 reports")));
  archive.periods = {3};
  results.quarantined = {{3, "a", "H100", "it is too large"}};
  EXPECT_THAT(
      DescribeGaps(archive, results),
      testing::ElementsAre(HasSubstr("no result matches"),
                           "left out the sum for a (H100) in period 3, because it is too large"));
}

TEST(Privacy, APlainTaskIsCalledSo) {
  EXPECT_THAT(DescribePrivacy(test::NewTask()), HasSubstr("at least 3 reports"));
  EXPECT_THAT(DescribePrivacy(test::NewTask({.min_cohort = 1})), HasSubstr("no minimum cohort"));
}

}  // namespace
}  // namespace penrose::dashboard
