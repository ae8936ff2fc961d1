#pragma once

#include "common/base/clock.h"
#include "common/base/files.h"

// `role` is "issuer", "aggregator", "helper" or "collector", and `folder` is as for
// Settings::Load().
namespace penrose::deployment {

// Copies the role's database, which may be in use, into a new file (mode 0600). The file appears
// whole or not at all.
void BackUp(std::string_view role, const Path& folder, const Path& file);

// Fails, restoring nothing, if the backup is damaged, a server runs on the folder, or the role has
// a database with anything in it. It leaves `file` as it is. Returns the number of reports that an
// aggregator or a helper withholds.
int64_t Restore(std::string_view role, const Path& folder, const Path& file, const Clock& clock);

}  // namespace penrose::deployment
