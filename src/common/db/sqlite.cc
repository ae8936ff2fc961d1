#include "common/db/sqlite.h"

#include <sqlite3.h>

#include "common/base/staged_file.h"
#include "common/db/damage.h"
#include "common/db/page_scan.h"
#include "common/db/read_only_vfs.h"

namespace penrose::db {
namespace {

constexpr int kBusyTimeoutMs = 10000;
constexpr int kCheckpointTimeoutMs = 50;

void Check(sqlite3* connection, int result) {
  if (result == SQLITE_OK) return;
  const std::string cause = sqlite3_errmsg(connection);
  // A file that is only read may be another program's, and a scratch database has no name.
  if ((result == SQLITE_CORRUPT || result == SQLITE_NOTADB) &&
      sqlite3_db_readonly(connection, "main") == 0) {
    const char* const file = sqlite3_db_filename(connection, "main");
    if (file != nullptr && *file != '\0') throw DamageError(file, "is damaged: " + cause);
  }
  Fail<DatabaseError>("SQLite: {}", cause);
}

// Through SQLite's own descriptor: closing another would drop this process's locks on the file.
sqlite3_file* FileOf(sqlite3* connection) {
  sqlite3_file* file = nullptr;
  Check(connection, sqlite3_file_control(connection, "main", SQLITE_FCNTL_FILE_POINTER,
                                         static_cast<void*>(&file)));
  return file;
}

// SQLite would go on committing to its log, for a file that no later start finds.
void RequireInPlace(sqlite3* connection) {
  int has_moved = 0;
  Check(connection, sqlite3_file_control(connection, "main", SQLITE_FCNTL_HAS_MOVED, &has_moved));
  sqlite3_file* const file = FileOf(connection);
  sqlite3_int64 size = 0;
  const bool is_empty = file->pMethods->xFileSize(file, &size) == SQLITE_OK && size == 0;
  if (has_moved == 0 && !is_empty) return;
  Fail<DatabaseError>(
      "{} was removed, replaced or emptied while in use; stop the program, and put it back or "
      "restore it",
      sqlite3_db_filename(connection, "main"));
}

FileHeader HeaderOf(sqlite3* connection) {
  sqlite3_file* const file = FileOf(connection);
  FileHeader header{};
  const int result = file->pMethods->xRead(file, header.data(), sizeof header, 0);
  if (result != SQLITE_OK && result != SQLITE_IOERR_SHORT_READ)
    Fail<DatabaseError>("SQLite: {}", sqlite3_errstr(result));
  return header;
}

std::string ToUri(const Path& path) {
  std::string uri = "file://";
  for (const char c : std::filesystem::absolute(path).string()) {
    uri += c == '/' ? "/" : fmt::format("%{:02X}", static_cast<uint8_t>(c));
  }
  return uri;
}

}  // namespace

std::string RowIds::ToSql() const {
  if (first == INT64_MIN && last == INT64_MAX) return "";
  return fmt::format(" WHERE rowid BETWEEN {} AND {}", first, last);
}

// Borrows a prepared statement, so that the same SQL can run again meanwhile with another.
class Sqlite::Cursor final : public Rows::Cursor {
 public:
  Cursor(Sqlite& database, std::string_view sql)
      : connection_(database.connection_.get()), statements_(&database.statements_) {
    auto found = statements_->find(sql);
    if (found == statements_->end()) {
      sqlite3_stmt* statement = nullptr;
      Check(connection_, sqlite3_prepare_v2(connection_, sql.data(), static_cast<int>(sql.size()),
                                            &statement, nullptr));
      found = statements_->emplace(sql, Statements::mapped_type(statement)).first;
    }
    borrowed_ = statements_->extract(found);
    statement_ = borrowed_.mapped().get();
  }
  Cursor(const Cursor&) = delete;
  Cursor& operator=(const Cursor&) = delete;
  // Without a reset, a query that stopped early would keep its snapshot, and with it the log.
  ~Cursor() override {
    sqlite3_reset(statement_);
    sqlite3_clear_bindings(statement_);
    statements_->insert(std::move(borrowed_));
  }

  // A null pointer would bind NULL, so empty values point at an empty string.
  void Bind(int position, const Value& value) {
    if (const auto* integer = std::get_if<int64_t>(&value)) {
      Check(connection_, sqlite3_bind_int64(statement_, position, *integer));
    } else if (const auto* text = std::get_if<std::string_view>(&value)) {
      Check(connection_,
            sqlite3_bind_text64(statement_, position, text->empty() ? "" : text->data(),
                                text->size(), SQLITE_TRANSIENT, SQLITE_UTF8));
    } else if (const auto* blob = std::get_if<ByteView>(&value)) {
      Check(connection_,
            sqlite3_bind_blob64(statement_, position, blob->empty() ? "" : AsText(*blob).data(),
                                blob->size(), SQLITE_TRANSIENT));
    }
  }

  bool Next() override {
    const int result = sqlite3_step(statement_);
    if (result == SQLITE_ROW) return true;
    if (result != SQLITE_DONE) Check(connection_, result);
    return false;
  }

  size_t columns() const override { return sqlite3_column_count(statement_); }

  bool IsNull(int column) const override {
    return sqlite3_column_type(statement_, column) == SQLITE_NULL;
  }

  std::optional<int64_t> OptionalInteger(int column) const override {
    if (sqlite3_column_type(statement_, column) != SQLITE_INTEGER) return std::nullopt;
    return sqlite3_column_int64(statement_, column);
  }

  ByteView Blob(int column) const override {
    const auto* data = static_cast<const uint8_t*>(sqlite3_column_blob(statement_, column));
    return {data, static_cast<size_t>(sqlite3_column_bytes(statement_, column))};
  }

 private:
  sqlite3* connection_;
  Statements* statements_;
  Statements::node_type borrowed_;
  sqlite3_stmt* statement_ = nullptr;
};

void Sqlite::Close::operator()(sqlite3_stmt* statement) const { sqlite3_finalize(statement); }

void Sqlite::Close::operator()(sqlite3* connection) const { sqlite3_close_v2(connection); }

Sqlite::Sqlite(const std::string& name, int flags) {
  sqlite3* connection = nullptr;
  const int result = sqlite3_open_v2(name.c_str(), &connection,
                                     flags | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, nullptr);
  connection_.reset(connection);
  Check(connection, result);
  sqlite3_busy_timeout(connection, kBusyTimeoutMs);
}

Sqlite Sqlite::OpenForReading(const Path& path) {
  // Immutable access needs no lock files, but would miss rows that are still in a log.
  const bool has_log = std::filesystem::exists(path.string() + "-wal");
  const std::string access = has_log ? "" : fmt::format("?immutable=1&vfs={}", ReadOnlyVfs());
  Sqlite database(ToUri(path) + access, SQLITE_OPEN_READONLY);
  database.Script("PRAGMA trusted_schema = OFF; PRAGMA cell_size_check = ON");
  if (!has_log) database.whole_file_ = path;
  return database;
}

Sqlite Sqlite::OpenBesideWriters(const Path& path) {
  Sqlite database(ToUri(path), SQLITE_OPEN_READWRITE);
  // Before the first statement, at which SQLite would delete the log of an empty file.
  const std::string damage = DamageByHeader(path, HeaderOf(database.connection_.get()));
  if (!damage.empty()) throw DamageError(path, damage);
  database.must_stay_in_place_ = true;
  return database;
}

Sqlite Sqlite::Open(const Path& path, const Schema& schema) {
  const bool is_new = !DatabaseExists(path);
  return AboutDatabase(path, [&] {
    if (is_new) {
      const StagedFile staged(path);
      // SQLite gives its log files the mode of the database.
      WriteSecretFile(staged.path(), "");
      {
        Sqlite draft = OpenDraft(staged.path());
        draft.Migrate(schema);
        draft.Script("PRAGMA journal_mode = WAL");
      }
      // If another process was first, its file is as good.
      staged.Publish();
    }
    Sqlite database = OpenBesideWriters(path);
    if (database.QueryInteger("PRAGMA application_id") != schema.application_id) {
      Fail("this is not the database of a Penrose {}; use the right file, or move this one aside",
           schema.name);
    }
    database.Script("PRAGMA synchronous = FULL; PRAGMA secure_delete = ON");
    database.Migrate(schema);
    database.Script("PRAGMA journal_mode = WAL");
    return database;
  });
}

Sqlite Sqlite::OpenDraft(const Path& path) {
  Sqlite database(ToUri(path), SQLITE_OPEN_READWRITE);
  database.Script("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF");
  return database;
}

Sqlite Sqlite::OpenScratch() {
  Sqlite database("", SQLITE_OPEN_READWRITE);
  // Nothing is ever committed or rolled back.
  database.Script("PRAGMA journal_mode = OFF; BEGIN");
  return database;
}

bool Sqlite::HasTable(std::string_view table) {
  return QueryInteger("SELECT 1 FROM sqlite_master WHERE type = 'table' AND name = ?", table)
      .has_value();
}

bool Sqlite::HasColumn(std::string_view table, std::string_view column) {
  return HasTable(table) &&
         QueryInteger("SELECT 1 FROM pragma_table_info(?) WHERE name = ?", table, column)
             .has_value();
}

void Sqlite::Migrate(const Schema& schema) {
  Transaction transaction(*this);
  const auto pending = schema.After(QueryInteger("PRAGMA user_version").value_or(0));
  if (pending.empty()) return;
  for (const std::string_view migration : pending) Script(std::string(migration));
  Script(fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}", schema.application_id,
                     schema.migrations.size()));
  transaction.Commit();
}

Rows Sqlite::Run(std::string_view sql, const Values& values) {
  // Once for a transaction.
  if (must_stay_in_place_ && sqlite3_get_autocommit(connection_.get()) != 0)
    RequireInPlace(connection_.get());
  auto cursor = std::make_unique<Cursor>(*this, sql);
  int position = 0;
  for (const Value& value : values) cursor->Bind(++position, value);
  return Rows(std::move(cursor));
}

int64_t Sqlite::RunEach(std::string_view sql, std::span<const Values> sets, const Visit& visit) {
  int64_t changed = 0;
  for (size_t set = 0; set < sets.size(); ++set) {
    for (Rows rows = Run(sql, sets[set]); rows.Next();) {
      if (visit) visit(set, rows);
    }
    changed += sqlite3_changes64(connection_.get());
  }
  return changed;
}

void Sqlite::ScanIntegers(std::string_view table, const std::vector<std::string_view>& columns,
                          RowIds rows, const std::function<void(Integers)>& visit) {
  // Keys, defaults, generated columns and REAL's integers are not stored as they read.
  const bool has_specials =
      QueryInteger(
          "SELECT 1 FROM pragma_table_xinfo(?) WHERE pk OR hidden OR dflt_value NOTNULL"
          " OR NOT (type IN ('', 'TEXT', 'BLOB') OR type LIKE '%INT%')",
          table)
          .has_value();
  PageScan scan{
      whole_file_.value_or(""),
      QueryInteger("SELECT rootpage FROM sqlite_master WHERE name = ?", table).value_or(0),
      {},
      rows};
  std::string list;
  for (const std::string_view column : columns) {
    scan.columns.emplace_back(
        QueryInteger("SELECT cid FROM pragma_table_xinfo(?) WHERE name = ?", table, column));
    list += fmt::format("{}{}", list.empty() ? "" : ", ", scan.columns.back() ? column : "NULL");
  }
  if (whole_file_ && scan.root_page > 0 && !has_specials) {
    ScanPages(scan, visit);
    return;
  }
  Rows result = Query(fmt::format("SELECT {} FROM {}{}", list, table, rows.ToSql()));
  std::vector<std::optional<int64_t>> row(columns.size());
  while (result.Next()) {
    for (size_t i = 0; i < row.size(); ++i) row[i] = result.OptionalInteger(static_cast<int>(i));
    visit(row);
  }
}

// A checkpoint blocks writers while it waits for readers, and a backup may read for minutes. So it
// gives up soon.
void Sqlite::EraseHistory() {
  if (must_stay_in_place_) RequireInPlace(connection_.get());
  sqlite3_busy_timeout(connection_.get(), kCheckpointTimeoutMs);
  const int result = sqlite3_wal_checkpoint_v2(connection_.get(), nullptr,
                                               SQLITE_CHECKPOINT_TRUNCATE, nullptr, nullptr);
  sqlite3_busy_timeout(connection_.get(), kBusyTimeoutMs);
  if (result != SQLITE_BUSY) Check(connection_.get(), result);
}

void Sqlite::CopyTo(const Path& file) {
  WriteSecretFile(file, "");
  // The copy would otherwise be opened through this database's VFS, which may only read.
  const std::string uri = fmt::format("{}?vfs={}", ToUri(file), sqlite3_vfs_find(nullptr)->zName);
  try {
    Execute("VACUUM INTO ?", std::string_view(uri));
  } catch (const DatabaseError& error) {
    // SQLite blames the copy, by its URI, also for damage to this database's schema.
    if (!std::string_view(error.what()).ends_with(uri)) throw;
    Fail<DatabaseError>("SQLite: cannot copy the database to {}", file.string());
  }
}

void Sqlite::Begin(Access access) {
  Execute(access == Access::kSnapshot ? "BEGIN" : "BEGIN IMMEDIATE");
}

void Sqlite::Commit() { Execute("COMMIT"); }

void Sqlite::RollBack() noexcept {
  sqlite3_exec(connection_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
}

void Sqlite::Script(const std::string& sql) {
  Check(connection_.get(), sqlite3_exec(connection_.get(), sql.c_str(), nullptr, nullptr, nullptr));
}

}  // namespace penrose::db
