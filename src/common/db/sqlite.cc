#include "common/db/sqlite.h"

#include <sqlite3.h>

#include "common/db/page_scan.h"

namespace penrose::db {
namespace {

constexpr int kBusyTimeoutMs = 10000;
constexpr int kCheckpointPatienceMs = 50;

void Check(sqlite3* connection, int result) {
  if (result != SQLITE_OK) Fail<DatabaseError>("SQLite: {}", sqlite3_errmsg(connection));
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

void Rows::Finalize::operator()(sqlite3_stmt* statement) const { sqlite3_finalize(statement); }

Rows::Rows(sqlite3* database, std::string_view sql) {
  sqlite3_stmt* statement = nullptr;
  Check(database, sqlite3_prepare_v2(database, sql.data(), static_cast<int>(sql.size()), &statement,
                                     nullptr));
  statement_.reset(statement);
}

size_t Rows::columns() const { return sqlite3_column_count(statement_.get()); }

void Rows::Rewind() {
  sqlite3_reset(statement_.get());
  sqlite3_clear_bindings(statement_.get());
  bound_ = 0;
}

void Rows::Bind(std::monostate /*null*/) { ++bound_; }

void Rows::Bind(int64_t value) {
  Check(sqlite3_db_handle(statement_.get()), sqlite3_bind_int64(statement_.get(), ++bound_, value));
}

// A null pointer would bind NULL, so empty values point at an empty string.
void Rows::Bind(std::string_view text) {
  Check(sqlite3_db_handle(statement_.get()),
        sqlite3_bind_text64(statement_.get(), ++bound_, text.empty() ? "" : text.data(),
                            text.size(), SQLITE_TRANSIENT, SQLITE_UTF8));
}

void Rows::Bind(ByteView blob) {
  Check(sqlite3_db_handle(statement_.get()),
        sqlite3_bind_blob64(statement_.get(), ++bound_, blob.empty() ? "" : AsText(blob).data(),
                            blob.size(), SQLITE_TRANSIENT));
}

bool Rows::Next() {
  const int result = sqlite3_step(statement_.get());
  if (result == SQLITE_ROW) return true;
  if (result != SQLITE_DONE) Check(sqlite3_db_handle(statement_.get()), result);
  return false;
}

int64_t Rows::Integer(int column) const { return sqlite3_column_int64(statement_.get(), column); }

std::optional<int64_t> Rows::OptionalInteger(int column) const {
  if (sqlite3_column_type(statement_.get(), column) != SQLITE_INTEGER) return std::nullopt;
  return Integer(column);
}

bool Rows::IsNull(int column) const {
  return sqlite3_column_type(statement_.get(), column) == SQLITE_NULL;
}

ByteView Rows::Blob(int column) const {
  const auto* data = static_cast<const uint8_t*>(sqlite3_column_blob(statement_.get(), column));
  return {data, static_cast<size_t>(sqlite3_column_bytes(statement_.get(), column))};
}

std::span<const std::string_view> Schema::After(int64_t version) const {
  if (version < 0 || version > std::ssize(migrations)) {
    Fail("the database has schema version {}; this program reads up to version {}", version,
         migrations.size());
  }
  return migrations.subspan(version);
}

void Database::Close::operator()(sqlite3* connection) const { sqlite3_close_v2(connection); }

Database::Database(const std::string& name, int flags) {
  sqlite3* connection = nullptr;
  const int result = sqlite3_open_v2(name.c_str(), &connection,
                                     flags | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, nullptr);
  connection_.reset(connection);
  Check(connection, result);
  sqlite3_busy_timeout(connection, kBusyTimeoutMs);
}

Database Database::OpenForReading(const Path& path) {
  // Immutable access needs no lock files, but would miss rows that are still in a log.
  const bool has_log = std::filesystem::exists(path.string() + "-wal");
  Database database(ToUri(path) + (has_log ? "" : "?immutable=1"), SQLITE_OPEN_READONLY);
  database.Script("PRAGMA trusted_schema = OFF; PRAGMA cell_size_check = ON");
  if (!has_log) database.whole_file_ = path;
  return database;
}

Database Database::OpenBesideWriters(const Path& path) {
  return {ToUri(path), SQLITE_OPEN_READWRITE};
}

Database Database::Open(const Path& path, const Schema& schema) {
  // SQLite gives its log files the mode of the database.
  if (!std::filesystem::exists(path)) {
    try {
      WriteSecretFile(path, "");
    } catch (const Error&) {
      if (!std::filesystem::exists(path)) throw;  // Else another process was first.
    }
  }
  return About(path.string(), [&] {
    Database database(ToUri(path), SQLITE_OPEN_READWRITE);
    database.Script("PRAGMA synchronous = FULL; PRAGMA secure_delete = ON");
    database.Migrate(schema);
    database.Script("PRAGMA journal_mode = WAL");
    return database;
  });
}

void Database::Migrate(const Schema& schema) {
  Transaction transaction(*this);
  const bool is_new = QueryInteger("SELECT count(*) FROM sqlite_master") == 0;
  if (!is_new && QueryInteger("PRAGMA application_id") != schema.application_id) {
    Fail("this is not the database of a Penrose {}", schema.name);
  }
  const auto pending = schema.After(QueryInteger("PRAGMA user_version").value_or(0));
  if (pending.empty()) return;
  for (const std::string_view migration : pending) Script(std::string(migration));
  Script(fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}", schema.application_id,
                     schema.migrations.size()));
  transaction.Commit();
}

void Database::ScanIntegers(std::string_view table, const std::vector<std::string_view>& columns,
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

// It holds up writers while it waits, and a backup may read for minutes.
void Database::EraseHistory() {
  sqlite3_busy_timeout(connection_.get(), kCheckpointPatienceMs);
  const int result = sqlite3_wal_checkpoint_v2(connection_.get(), nullptr,
                                               SQLITE_CHECKPOINT_TRUNCATE, nullptr, nullptr);
  sqlite3_busy_timeout(connection_.get(), kBusyTimeoutMs);
  if (result != SQLITE_BUSY) Check(connection_.get(), result);
}

void Database::CopyTo(const Path& file) {
  WriteSecretFile(file, "");
  Execute("VACUUM INTO ?", std::string_view(ToUri(file)));
}

void Database::RollBack() noexcept {
  sqlite3_exec(connection_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
}

void Database::Script(const std::string& sql) {
  Check(connection_.get(), sqlite3_exec(connection_.get(), sql.c_str(), nullptr, nullptr, nullptr));
}

int64_t Database::Changes() const { return sqlite3_changes64(connection_.get()); }

Transaction::Transaction(Database& database) : database_(&database) {
  database.Script("BEGIN IMMEDIATE");
}

Transaction::~Transaction() {
  if (database_ != nullptr) database_->RollBack();
}

void Transaction::Commit() {
  database_->Script("COMMIT");
  database_ = nullptr;
}

bool ClaimFor(Database& database, ByteView owner) {
  database.Execute("INSERT INTO owner SELECT ? WHERE NOT EXISTS (SELECT 1 FROM owner)", owner);
  return database.QueryInteger("SELECT 1 FROM owner WHERE id = ?", owner).has_value();
}

}  // namespace penrose::db
