#pragma once

#include "common/base/descriptor.h"
#include "common/base/files.h"
#include "common/base/log.h"
#include "common/db/connect.h"

// Keeps a restore and the servers of a role apart, by a lock on the role's folder: one on the
// database would go with the file when that is moved aside. The lock lasts as long as the
// descriptor. `role` and `location` are as for Settings::Load(), which must have found the role.
namespace penrose::deployment {

// A server's first step. Fails during a restore, or if the database is a file that is damaged
// anywhere. Warns if it is gone and has left its `release_mark`. Any number of servers may hold it.
[[nodiscard]] Descriptor LockForServing(std::string_view role, const Path& location,
                                        const db::Location& database, const Log& log,
                                        const Path& release_mark = {});
// Fails while a server runs, or another restore.
[[nodiscard]] Descriptor LockForRestoring(std::string_view role, const Path& location);

// The folder that has the role's settings.
Path FolderOfRole(std::string_view role, const Path& location);

}  // namespace penrose::deployment
