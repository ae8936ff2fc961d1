#pragma once

#include "common/base/settings.h"
#include "fleet/protocol/task.h"

namespace penrose::agent {

// The weakest task that an owner takes part in; the manual calls it the owner's floor. Epsilon and
// delta are for a day's reports together, so a task cannot evade them with short periods.
struct PrivacyRequirements {
  // Infinite to accept a task without noise.
  double max_daily_epsilon = protocol::Guarantee().epsilon;
  double max_daily_delta = protocol::Guarantee().delta;
  int64_t min_cohort = protocol::TaskParameters().min_cohort;
  bool allow_open_admission = false;
  // If false, no report waits beyond its own period. The owner takes part in the task all the same.
  bool allow_carrying = true;

  static PrivacyRequirements From(const Settings& settings);

  // For each way in which the task is weaker, the line of agent.toml that would accept it.
  std::vector<std::string> SettingsToAccept(const protocol::TaskParameters& task) const;
  // Fails, listing those lines, if the task is weaker.
  void Require(const protocol::TaskParameters& task) const;
};

}  // namespace penrose::agent
