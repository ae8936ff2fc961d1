#include "common/db/connect.h"

#include "common/db/postgres.h"
#include "common/db/sqlite.h"

namespace penrose::db {

bool Location::is_url() const {
  return text_.starts_with("postgresql://") || text_.starts_with("postgres://");
}

std::unique_ptr<Database> Connect(const Location& location, const Schemas& schemas) {
  if (location.is_url()) {
    return ConnectToPostgres(
        location.text(),
        {schemas.sqlite.name, schemas.sqlite.application_id, schemas.postgres_migrations},
        schemas.may_migrate);
  }
  auto file = std::make_unique<Sqlite>(Sqlite::Open(location.text(), schemas.sqlite));
  // Tuned for many writes: a cache of 64 MiB, and fewer checkpoints, each of which copies the
  // pages that changed out of the log.
  file->Execute("PRAGMA cache_size = -65536");
  file->Execute("PRAGMA wal_autocheckpoint = 4000");
  return file;
}

}  // namespace penrose::db
