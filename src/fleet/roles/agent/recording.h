#pragma once

#include "fleet/profile/observer.h"
#include "fleet/protocol/task.h"
#include "trace/importers/common/intake.h"

namespace penrose::agent {

// A trace file, reduced to what a report would say of it.
struct Recording {
  Path path;
  profile::Observation observation;
  trace::ReadOutcome outcome;

  bool has_kernels() const { return observation.fingerprint != profile::Fingerprint::Idle(); }
};

Recording ReadRecording(const Path& path, const protocol::TaskParameters& task);

}  // namespace penrose::agent
