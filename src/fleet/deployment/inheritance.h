#pragma once

#include "fleet/protocol/task.h"

// What a successor task takes over. It has new keys, and the fingerprint seed of the one before.
namespace penrose::deployment {

// `location` is a task file, a role's folder, or the folder that Create() made.
protocol::Task LoadTaskAt(const Path& location);

// For each role that both folders have, copies what outlives a task: the issuer's enrolments, the
// aggregator's discovered applications, the collector's catalog and results, and the agent's
// enrolment key. The old folder is not changed, and a second call copies only what is new.
// Returns a sentence on each role.
std::vector<std::string> Inherit(const Path& old_folder, const Path& new_folder,
                                 const Clock& clock);

}  // namespace penrose::deployment
