#include "common/base/staged_file.h"

#include <unistd.h>

#include <cstdio>

#include "common/base/error.h"

namespace penrose {

StagedFile::StagedFile(const Path& place) : place_(place), folder_(absolute(place).parent_path()) {}

bool StagedFile::Publish() const {
  SyncToDisk(path());
  // A link never replaces a file, but some file systems have none.
  if (link(path().c_str(), place_.c_str()) != 0) {
    if (exists(symlink_status(place_))) return false;
    if (std::rename(path().c_str(), place_.c_str()) != 0)
      Fail("cannot write {}: {}", place_.string(), LastSystemError());
  }
  SyncToDisk(folder_.path().parent_path());
  return true;
}

}  // namespace penrose
