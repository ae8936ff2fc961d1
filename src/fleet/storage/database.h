#pragma once

#include "common/base/settings.h"
#include "common/db/connect.h"
#include "fleet/protocol/task.h"

// The database of an aggregator or a helper, in SQLite or in PostgreSQL.
namespace penrose::storage {

struct Place {
  db::Location database;
  Path release_mark;

  // From the keys `database` and `release_mark`.
  static Place From(const Settings& settings, std::string_view role);
};

struct Table {
  std::string_view name;
  std::string_view columns;
};

// What one role stores.
struct Format {
  db::Schemas schemas;
  // The same tables under another name, so that no server starts on a backup. A backup is an SQLite
  // file, whichever database it is of and goes to.
  db::Schema backup;
  // All but `owner`.
  std::span<const Table> tables;
};

// These fail if the database belongs to another task.
std::unique_ptr<db::Database> Open(const Format& format, const db::Location& location,
                                   const protocol::TaskId& task);
// For reading. It migrates nothing, since an earlier version may be running on the database. A file
// is copied into `scratch`, which must outlast the result.
std::unique_ptr<db::Database> OpenUnchanged(const Format& format, const db::Location& location,
                                            const protocol::TaskId& task,
                                            const TemporaryFolder& scratch);

// Copies one state of the database into a new file, while servers go on using it.
void BackUp(const Format& format, const db::Location& location, const protocol::TaskId& task,
            const Path& file);
// Replaces the rows of `target`, within its caller's transaction. `file` is migrated in place.
void LoadBackup(const Format& format, const Path& file, const protocol::TaskId& task,
                db::Database& target);

}  // namespace penrose::storage
