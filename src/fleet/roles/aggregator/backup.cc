#include "fleet/roles/aggregator/backup.h"

#include "common/db/sqlite.h"
#include "fleet/roles/aggregator/release_mark.h"

namespace penrose::aggregator {
namespace {

// Takes rows for one table, and sends them on some megabytes at a time.
class Inserter {
 public:
  Inserter(db::Database& target, const Table& table) : target_(&target) {
    std::string places = "?1";
    for (int64_t i = 0; i < std::ranges::count(table.columns, ','); ++i)
      places += fmt::format(", ?{}", i + 2);
    sql_ = fmt::format("INSERT INTO {} ({}) VALUES ({})", table.name, table.columns, places);
  }

  void Add(const db::Rows& row) {
    db::Values& values = rows_.emplace_back();
    for (int column = 0; column < static_cast<int>(row.columns()); ++column) {
      if (auto* const blob = std::get_if<ByteView>(&values.emplace_back(row.At(column)))) {
        *blob = blobs_.emplace_back(ToBytes(*blob));
        bytes_ += blob->size();
      }
    }
    if (bytes_ > kMostBytes || rows_.size() > kMostRows) Flush();
  }

  void Flush() {
    target_->RunEach(sql_, rows_, {});
    rows_.clear();
    blobs_.clear();
    bytes_ = 0;
  }

 private:
  static constexpr size_t kMostBytes = size_t{8} << 20;
  static constexpr size_t kMostRows = 10'000;

  db::Database* target_;
  std::string sql_;
  std::vector<db::Values> rows_;
  std::vector<Bytes> blobs_;
  size_t bytes_ = 0;
};

void CopyTables(Store& source, Store& target) {
  const db::Transaction snapshot = source.Begin(db::Access::kSnapshot);
  for (const Table& table : kTables) {
    Inserter inserter(target.database(), table);
    db::Rows rows =
        source.database().Query(fmt::format("SELECT {} FROM {}", table.columns, table.name));
    while (rows.Next()) inserter.Add(rows);
    inserter.Flush();
  }
}

}  // namespace

Store OpenUnchanged(const protocol::Task& task, const Storage& storage,
                    const TemporaryFolder& scratch, const Clock& clock) {
  db::Schemas schemas = StoreSchemas();
  schemas.may_migrate = false;
  if (storage.database.is_url()) return {storage.database, task.id(), clock, schemas};
  const Path file = storage.database.text();
  const Path copy = scratch.path() / file.filename();
  return About(file.string(), [&] {
    if (exists(file)) db::Sqlite::OpenBesideWriters(file).CopyTo(copy);
    return Store(db::Location(copy), task.id(), clock);
  });
}

void BackUp(const protocol::Task& task, const Storage& storage, const Path& file,
            const Clock& clock) {
  const TemporaryFolder scratch(file.parent_path());
  Store source = OpenUnchanged(task, storage, scratch, clock);
  Store backup(db::Location(file), task.id(), clock, BackupSchemas());
  db::Transaction transaction = backup.Begin(db::Access::kExclusive);
  CopyTables(source, backup);
  transaction.Commit();
  backup.database().Execute("PRAGMA journal_mode = DELETE");
}

int64_t Restore(const protocol::Task& task, const Storage& storage, const Path& file,
                const Clock& clock) {
  Store backup(db::Location(file), task.id(), clock, BackupSchemas());
  Store target(storage.database, task.id(), clock);
  const ReleaseMark mark(storage.release_mark, task.id());
  db::Transaction transaction = target.Begin(db::Access::kExclusive);
  // A database on which an aggregator has started, and stored nothing yet, counts as empty.
  if (target.database().QueryInteger(
          "SELECT count(*) FROM periods WHERE reports > 0 OR length(release) > 0") != 0 ||
      target.CountDiscovered() > 0)
    Fail("{} is in use; restore into a new or empty database", storage.database.Name());
  for (const Table& table : kTables)
    target.database().Execute(fmt::format("DELETE FROM {}", table.name));
  CopyTables(backup, target);
  const protocol::Period open = task.OpenPeriod(target.Now());
  const int64_t withheld =
      target.AbandonThrough(std::max(target.LastEndedPeriod(open), mark.Read()), open);
  target.database().AcceptCopy();
  transaction.Commit();
  return withheld;
}

}  // namespace penrose::aggregator
