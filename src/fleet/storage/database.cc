#include "fleet/storage/database.h"

#include "common/base/text.h"
#include "common/db/damage.h"
#include "common/db/sqlite.h"

namespace penrose::storage {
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

void CopyTables(std::span<const Table> tables, db::Database& source, db::Database& target) {
  const db::Transaction snapshot(source, db::Access::kSnapshot);
  for (const Table& table : tables) {
    Inserter inserter(target, table);
    db::Rows rows = source.Query(fmt::format("SELECT {} FROM {}", table.columns, table.name));
    while (rows.Next()) inserter.Add(rows);
    inserter.Flush();
  }
}

std::unique_ptr<db::Database> Connect(const db::Location& location, const db::Schemas& schemas,
                                      const protocol::TaskId& task) {
  std::unique_ptr<db::Database> database = db::Connect(location, schemas);
  if (!db::BindToOwner(*database, task))
    Fail("{} holds the reports of another task", location.Name());
  return database;
}

}  // namespace

Place Place::From(const Settings& settings, std::string_view role) {
  Place place{db::Location(settings.Text("database")),
              settings.file().parent_path() / fmt::format("{}.released", role)};
  if (!place.database.is_url()) {
    // libpq's other form, "host=... dbname=...", would give each server a file of its own.
    const std::string& text = place.database.text();
    std::error_code unreadable;
    if (Contains(text, "://") ||
        (Contains(text, "=") && !exists(settings.File("database"), unreadable)))
      Fail("{}: database must start with postgresql://, or name a file without \"=\"",
           settings.file().string());
    place.database = db::Location(settings.File("database"));
    place.release_mark = Path(place.database.text()).replace_extension(".released");
  }
  place.release_mark = settings.OptionalFile("release_mark").value_or(place.release_mark);
  return place;
}

std::unique_ptr<db::Database> Open(const Format& format, const db::Location& location,
                                   const protocol::TaskId& task) {
  return storage::Connect(location, format.schemas, task);
}

std::unique_ptr<db::Database> OpenUnchanged(const Format& format, const db::Location& location,
                                            const protocol::TaskId& task,
                                            const TemporaryFolder& scratch) {
  db::Schemas schemas = format.schemas;
  schemas.may_migrate = false;
  if (location.is_url()) return storage::Connect(location, schemas, task);
  const Path file = location.text();
  const Path copy = scratch.path() / file.filename();
  db::RequireWhole(file);
  return db::AboutDatabase(file, [&] {
    if (exists(file)) db::Sqlite::OpenBesideWriters(file).CopyTo(copy);
    return Open(format, db::Location(copy), task);
  });
}

void BackUp(const Format& format, const db::Location& location, const protocol::TaskId& task,
            const Path& file) {
  const TemporaryFolder scratch(file.parent_path());
  const auto source = OpenUnchanged(format, location, task, scratch);
  const auto backup = storage::Connect(db::Location(file), {format.backup}, task);
  db::Transaction transaction(*backup);
  CopyTables(format.tables, *source, *backup);
  transaction.Commit();
  backup->Execute("PRAGMA journal_mode = DELETE");
}

void LoadBackup(const Format& format, const Path& file, const protocol::TaskId& task,
                db::Database& target) {
  const auto backup = storage::Connect(db::Location(file), {format.backup}, task);
  for (const Table& table : format.tables)
    target.Execute(fmt::format("DELETE FROM {}", table.name));
  CopyTables(format.tables, *backup, target);
  target.AcceptCopy();
}

}  // namespace penrose::storage
