#pragma once

#include "common/base/settings.h"
#include "fleet/protocol/task.h"

namespace penrose::agent {

// The weakest task that an owner takes part in. The guarantee is of a day's reports together, so
// that short periods cannot get round it.
struct Floor {
  // Infinite to accept a task without noise.
  double max_daily_epsilon = protocol::Guarantee().epsilon;
  double max_daily_delta = protocol::Guarantee().delta;
  int64_t min_cohort = protocol::TaskParameters().min_cohort;
  bool allow_open_admission = false;

  static Floor From(const Settings& settings);

  // For each way in which the task is weaker, the line of agent.toml that would accept it.
  std::vector<std::string> Concessions(const protocol::TaskParameters& task) const;
  // Fails if there is any.
  void Require(const protocol::TaskParameters& task) const;
};

}  // namespace penrose::agent
