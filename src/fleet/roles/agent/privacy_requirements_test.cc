#include "fleet/roles/agent/privacy_requirements.h"

#include "fleet/roles/agent/job_cap.h"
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

}  // namespace
}  // namespace penrose::agent
