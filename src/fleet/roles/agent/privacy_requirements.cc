#include "fleet/roles/agent/privacy_requirements.h"

#include <fmt/format.h>

#include <cmath>

#include "common/base/error.h"
#include "fleet/privacy/calibration.h"

namespace penrose::agent {
namespace {

// To three digits, and never below `value`.
std::string RoundedUp(double value) {
  const std::string nearest = fmt::format("{:.3g}", value);
  return std::stod(nearest) >= value ? nearest : fmt::format("{:.3g}", value * 1.01);
}

}  // namespace

PrivacyRequirements PrivacyRequirements::From(const Settings& settings) {
  PrivacyRequirements requirements;
  requirements.max_daily_epsilon = settings.OptionalNumber("max_daily_epsilon", 0, HUGE_VAL)
                                       .value_or(requirements.max_daily_epsilon);
  requirements.max_daily_delta = settings.OptionalNumber("max_daily_delta", 0, HUGE_VAL)
                                     .value_or(requirements.max_daily_delta);
  requirements.min_cohort =
      settings.OptionalInteger("min_cohort", 1, protocol::kMaxReportsPerPeriod)
          .value_or(requirements.min_cohort);
  requirements.allow_open_admission =
      settings.OptionalSwitch("allow_open_admission").value_or(false);
  requirements.allow_carrying = settings.OptionalSwitch("allow_carrying").value_or(true);
  return requirements;
}

std::vector<std::string> PrivacyRequirements::SettingsToAccept(
    const protocol::TaskParameters& task) const {
  const protocol::Guarantee daily = privacy::GuaranteeOver(task, protocol::kDaySeconds)
                                        .value_or(protocol::Guarantee{HUGE_VAL, 0});
  std::vector<std::string> lines;
  if (daily.epsilon > max_daily_epsilon)
    lines.push_back("max_daily_epsilon = " + RoundedUp(daily.epsilon));
  if (daily.delta > max_daily_delta) lines.push_back("max_daily_delta = " + RoundedUp(daily.delta));
  if (task.min_cohort < min_cohort)
    lines.push_back(fmt::format("min_cohort = {}", task.min_cohort));
  if (!task.needs_tokens && !allow_open_admission)
    lines.emplace_back("allow_open_admission = true");
  return lines;
}

void PrivacyRequirements::Require(const protocol::TaskParameters& task) const {
  const std::vector<std::string> lines = SettingsToAccept(task);
  if (lines.empty()) return;
  Fail(
      "the task is weaker than this owner's floor, so nothing is sent; to accept it, put in "
      "agent.toml: {}",
      fmt::join(lines, "; "));
}

}  // namespace penrose::agent
