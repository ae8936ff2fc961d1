#pragma once

#include "common/base/clock.h"
#include "common/base/files.h"

// Guards against using the wrong one of a role's folders, during a rotation and after it. `role`
// and `location` are as for Settings::Load(), which must have found the role.
namespace penrose::deployment {

// Records in a predecessor's folder that the role's server now runs from `newest`.
void MarkSucceeded(std::string_view role, const Path& location, const Path& newest);

// Empty unless the folder has that mark. Else a sentence that names the folder to use.
std::string WhySucceeded(std::string_view role, const Path& location);

// For the oldest task that a server is to serve. Fails if agents are still on the one before.
void RequireSwitchedTo(std::string_view role, const Path& location, const Clock& clock);

}  // namespace penrose::deployment
