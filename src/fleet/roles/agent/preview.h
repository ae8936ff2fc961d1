#pragma once

#include "common/base/json.h"
#include "fleet/profile/observer.h"
#include "fleet/protocol/task.h"

// `penrose preview`: all that one report would disclose, and to whom.
namespace penrose::agent {

struct Preview {
  protocol::TaskParameters parameters;
  profile::Observation observation;
  // Both are empty if the parameters are defaults, and not those of a real task.
  std::optional<protocol::TaskId> task;
  std::optional<protocol::Period> period;
};

Json PreviewToJson(const Preview& preview);
std::string PreviewToText(const Preview& preview);

}  // namespace penrose::agent
