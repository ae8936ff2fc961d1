#include "fleet/roles/aggregator/backup.h"

#include "fleet/storage/release_mark.h"

namespace penrose::aggregator {

int64_t Restore(const protocol::Task& task, const Storage& storage, const Path& file,
                const Clock& clock) {
  Store target(storage.database, task.id(), clock);
  const storage::ReleaseMark mark(storage.release_mark, task.id());
  db::Transaction transaction = target.Begin(db::Access::kExclusive);
  // A database on which an aggregator has started, and stored nothing yet, counts as empty.
  if (target.database().QueryInteger(
          "SELECT count(*) FROM periods WHERE reports > 0 OR length(release) > 0") != 0 ||
      target.CountDiscovered() > 0)
    Fail("{} is in use; restore into a new or empty database", storage.database.Name());
  LoadBackup(StoreFormat(), file, task.id(), target.database());
  const protocol::Period open = task.OpenPeriod(target.Now());
  const int64_t withheld =
      target.AbandonThrough(std::max(target.LastEndedPeriod(open), mark.Read()), open);
  transaction.Commit();
  return withheld;
}

}  // namespace penrose::aggregator
