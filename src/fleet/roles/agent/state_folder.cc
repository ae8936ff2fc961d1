#include "fleet/roles/agent/state_folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "common/base/error.h"

namespace penrose::agent {
namespace {

std::string LockOutFile(const protocol::TaskId& task, protocol::Period period) {
  return fmt::format("locked-out-{}-{}", protocol::ShortId(task), period);
}

}  // namespace

StateFolder::StateFolder(const Path& path) : path_(absolute(path).lexically_normal()) {
  if (!path_.has_filename()) path_ = path_.parent_path();
  CreateFolder(path_.parent_path());
  if ((mkdir(path_.c_str(), 0700) != 0 && errno != EEXIST) ||
      access(path_.c_str(), R_OK | W_OK | X_OK) != 0) {
    Fail(
        "cannot use the agent's state folder {}: {}; be the agent's user, or set `state` in "
        "agent.toml",
        path_.string(), LastSystemError());
  }
}

// If in doubt, it is paused.
bool StateFolder::IsPausedAt(const Path& folder) {
  return access((folder / "paused").c_str(), F_OK) == 0 || errno != ENOENT;
}

void StateFolder::SetPaused(bool is_paused) const {
  if (is_paused) {
    WriteFile(path_ / "paused", "");
  } else {
    remove(path_ / "paused");
  }
}

// On the folder itself, so that root's commands leave no file that the agent's user cannot open.
bool StateFolder::IsLockedOutAt(const Path& folder, const protocol::TaskId& task,
                                protocol::Period period) {
  return exists(folder / LockOutFile(task, period));
}

void StateFolder::LockOut(const protocol::TaskId& task, protocol::Period period) const {
  WriteFile(path_ / LockOutFile(task, period), "");
}

Descriptor StateFolder::TryLock() const {
  Descriptor folder(open(path_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (folder.is_open() && flock(folder.get(), LOCK_EX | LOCK_NB) == 0) return folder;
  if (errno != EWOULDBLOCK) Fail("cannot lock {}: {}", path_.string(), LastSystemError());
  return {};
}

}  // namespace penrose::agent
