#include "fleet/roles/agent/recording.h"

#include "trace/importers/reader.h"

namespace penrose::agent {

Recording ReadRecording(const Path& path, const protocol::TaskParameters& task) {
  profile::Observer observer(*task.layout);
  trace::ReadOutcome outcome = trace::ReadTrace(path, observer);
  return {path, observer.Finish(task.fingerprint_seed), std::move(outcome)};
}

}  // namespace penrose::agent
