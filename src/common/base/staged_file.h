#pragma once

#include "common/base/files.h"

namespace penrose {

// A new file that is made in a private folder beside its place, and appears there whole or not at
// all, even after a crash.
class StagedFile {
 public:
  explicit StagedFile(const Path& place);

  // Where to make it.
  Path path() const { return folder_.path() / place_.filename(); }
  // Durably. False, changing nothing, if the place is taken.
  bool Publish() const;

 private:
  Path place_;
  TemporaryFolder folder_;
};

}  // namespace penrose
