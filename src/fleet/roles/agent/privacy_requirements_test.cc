#include "fleet/roles/agent/privacy_requirements.h"

#include "fleet/roles/agent/job_cap.h"
#include "fleet/roles/agent/status.h"
#include "support/fixtures.h"

namespace penrose::agent {
namespace {

using testing::ElementsAre;
using testing::StartsWith;

TEST(PrivacyRequirements, NamesEachWayInWhichATaskIsWeaker) {
  protocol::TaskParameters task{.guarantee = protocol::Guarantee(), .needs_tokens = true};
  EXPECT_THAT(PrivacyRequirements().SettingsToAccept(task), ElementsAre());
  task.period_seconds = 3600;
  EXPECT_THAT(
      PrivacyRequirements().SettingsToAccept(task),
      ElementsAre(StartsWith("max_daily_epsilon = 2"), StartsWith("max_daily_delta = 1.2")));
  EXPECT_THAT(
      PrivacyRequirements().SettingsToAccept({.min_cohort = 19}),
      ElementsAre("max_daily_epsilon = inf", "min_cohort = 19", "allow_open_admission = true"));
  EXPECT_ERROR(PrivacyRequirements().Require(task), "weaker than this owner's floor");
}

TEST(JobCap, CountsEachJobOnThisMachineAndItsRanksOnAll) {
  const profile::Layout& layout = profile::Layout::Compact();
  JobCap cap(2, layout);
  const auto is_kept = [&](uint64_t job, int64_t rank) {
    Draft draft{.observation = {.profile = profile::Profile(layout.slots(), 1)},
                .active_ns = 5,
                .job = job,
                .rank = rank};
    cap.Apply(draft);
    const bool is_idle = draft.observation.fingerprint == profile::Fingerprint::Idle();
    EXPECT_EQ(std::ranges::count(draft.observation.profile, 0), is_idle ? layout.slots() - 1 : 0);
    return !is_idle;
  };
  EXPECT_EQ((std::array{is_kept(1, 0), is_kept(1, 0), is_kept(1, 0), is_kept(2, 2), is_kept(2, 1)}),
            (std::array{true, true, false, false, true}));
}

TEST(Spending, AddsUpOverPeriodsAndTasks) {
  const protocol::TaskParameters task{.guarantee = protocol::Guarantee()};
  const privacy::Loss loss = privacy::Calibrate(task).loss;
  const Json gpus = DescribeSpending(std::vector<Spending>{
      {"a", 0, 1, loss}, {"b", 0, 10, loss}, {"b", 9, 20, loss}, {"c", 0, 1, loss}, {"c", 0, 1}});
  EXPECT_NEAR(gpus[0]["epsilon"].get<double>(), 4, 0.001);
  const auto month =
      privacy::GuaranteeOver(task, 30 * protocol::kDaySeconds).value_or(protocol::Guarantee());
  EXPECT_NEAR(gpus[1]["epsilon"].get<double>(), month.epsilon, 1e-9);
  EXPECT_NEAR(gpus[1]["delta"].get<double>(), 15.5e-6, 1e-15);
  EXPECT_TRUE(gpus[2]["epsilon"].is_null());
}

}  // namespace
}  // namespace penrose::agent
