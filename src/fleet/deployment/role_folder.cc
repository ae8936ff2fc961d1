#include "fleet/deployment/role_folder.h"

#include <fcntl.h>
#include <sys/file.h>

#include "common/db/damage.h"

namespace penrose::deployment {
namespace {

// Not open if another process is in the way.
Descriptor TryLockFolder(const Path& folder, int kind) {
  Descriptor lock(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (lock.is_open() && flock(lock.get(), kind | LOCK_NB) == 0) return lock;
  if (errno != EWOULDBLOCK) Fail("cannot lock {}: {}", folder.string(), LastSystemError());
  return {};
}

}  // namespace

Path FolderOfRole(std::string_view role, const Path& location) {
  if (!is_directory(location)) return absolute(location).parent_path();
  return exists(location / fmt::format("{}.toml", role)) ? location : location / role;
}

Descriptor LockForServing(std::string_view role, const Path& location, const db::Location& database,
                          const Log& log, const Path& release_mark) {
  const Path folder = FolderOfRole(role, location);
  Descriptor lock = TryLockFolder(folder, LOCK_SH);
  if (!lock.is_open())
    Fail("{} is being restored; start the {} when that has ended", folder.string(), role);
  if (database.is_url()) return lock;
  const Path file = database.text();
  db::RequireWhole(file);
  // It starts all the same. Else the only way to start anew would be to remove the mark, which
  // keeps the new database from releasing a period again.
  if (exists(release_mark) && !exists(file)) {
    log.Warn(fmt::format(
        "{} is missing, and {} shows that there was one; starting anew. To get back what it held, "
        "stop the {}, move the new file aside and run `penrose restore`",
        file.string(), release_mark.filename().string(), role));
  }
  return lock;
}

Descriptor LockForRestoring(std::string_view role, const Path& location) {
  const Path folder = FolderOfRole(role, location);
  Descriptor lock = TryLockFolder(folder, LOCK_EX);
  if (!lock.is_open()) {
    Fail("{} is in use by a running server, or by another restore; stop the {} first",
         folder.string(), role);
  }
  return lock;
}

}  // namespace penrose::deployment
