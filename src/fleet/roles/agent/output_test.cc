#include <csignal>

#include "fleet/roles/agent/diagnosis.h"
#include "fleet/roles/agent/preview.h"
#include "fleet/roles/agent/run_summary.h"
#include "support/fixtures.h"
#include "support/keys.h"

namespace penrose::agent {
namespace {

TEST(RunSummary, HasTheLongestKernelsFirstAndTheMedianCounters) {
  const profile::Layout& layout = profile::Layout::Full();
  trace::Summary totals;
  profile::Observer observer(layout);
  for (const trace::Kernel& kernel :
       {trace::Kernel{
            .name = "elementwise_kernel", .start_ns = 0, .duration_ns = 1000, .counters = {95.0}},
        trace::Kernel{.name = "ampere_sgemm_128x64_tn",
                      .start_ns = 1000,
                      .duration_ns = 3000,
                      .counters = {2.0}}}) {
    totals.OnKernel(kernel);
    observer.OnKernel(kernel);
  }
  const RunSummary summary = SummariseRun({.status = SIGKILL, .processes = {{.id = 7}}}, totals,
                                          layout, observer.Finish(0).profile);
  EXPECT_EQ(summary.exit_status, std::nullopt);
  EXPECT_EQ(summary.signal, SIGKILL);
  EXPECT_THAT(RunSummaryToText(summary),
              testing::ContainsRegex("Median counters: dram 0-[0-9]+%\n\n"
                                     "Class +Wall time\ngemm +75.0%\nelementwise +25.0%\n\n"
                                     "Class .*\ngemm +1 +3 us +ampere_sgemm_128x64_tn\n"));
}

TEST(Preview, SaysWhatEachPartyWouldSee) {
  Preview preview{test::SmallParameters(), {.profile = test::ProfileWith(1)}};
  const std::string open = PreviewToText(preview);
  EXPECT_THAT(open, testing::HasSubstr("  period       (give --dir)\n"));
  EXPECT_THAT(open, testing::HasSubstr("    100.0%  1000 to 4000 ns\n"));
  EXPECT_THAT(open, testing::Not(testing::HasSubstr("token")));
  preview.parameters.needs_tokens = true;
  preview.period = 12;
  EXPECT_THAT(PreviewToText(preview), testing::ContainsRegex("The issuer would see.*period +12\n"));
}

TEST(Diagnosis, HasPmSamplesOnlyIfTheyWereTried) {
  Diagnosis diagnosis{{{"Agent", false, "none listens", "start one"}},
                      {{.reading = {.power = 40}}}};
  EXPECT_EQ(DiagnosisToText(diagnosis), "no  Agent: none listens\n      start one\n");
  EXPECT_THAT(DiagnosisToJson(diagnosis).dump(),
              testing::EndsWith(R"("values":{"power":40.0}}]})"));
  diagnosis.gpus[0].pm_samples.emplace();
  EXPECT_THAT(DiagnosisToJson(diagnosis).dump(), testing::EndsWith(R"("pm_samples":[]}]})"));
}

}  // namespace
}  // namespace penrose::agent
