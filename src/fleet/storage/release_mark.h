#pragma once

#include "fleet/protocol/task.h"

namespace penrose::storage {

// The last period that this machine knows to be released, in a file outside the database. If the
// database is behind it, the database was restored from an older copy, and must not release those
// periods again. Threads and processes may share the file.
class ReleaseMark {
 public:
  // Creates the file, so that raising the mark later needs no free space.
  ReleaseMark(Path file, const protocol::TaskId& task);

  // -1 if there is none.
  protocol::Period Read() const { return RaiseTo(-1); }
  // Durably. Returns the mark as it then is.
  protocol::Period RaiseTo(protocol::Period period) const;

 private:
  Path file_;
  std::string prefix_;
};

}  // namespace penrose::storage
