#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <variant>

#include "common/base/bytes.h"
#include "common/base/error.h"
#include "common/base/files.h"

struct sqlite3;
struct sqlite3_stmt;

namespace penrose::db {

// The database itself refused.
class DatabaseError : public Error {
 public:
  using Error::Error;
};

// A row's values, each empty unless it is an integer.
using Integers = std::span<const std::optional<int64_t>>;

// Both ends included.
struct RowIds {
  // A WHERE clause, or nothing for all rows.
  std::string ToSql() const;
  int64_t first = INT64_MIN;
  int64_t last = INT64_MAX;
};

// A query's rows, one at a time. Views last until the next call of Next().
class Rows {
 public:
  bool Next();

  int64_t Integer(int column) const;
  // Empty unless the column holds an integer.
  std::optional<int64_t> OptionalInteger(int column) const;
  bool IsNull(int column) const;
  std::string_view Text(int column) const { return AsText(Blob(column)); }
  ByteView Blob(int column) const;
  size_t columns() const;

  // To run the query again: back to its start, and then each value in order.
  void Rewind();
  void Bind(std::monostate null);
  void Bind(int64_t value);
  void Bind(std::string_view text);
  void Bind(ByteView blob);

 private:
  friend class Database;
  struct Finalize {
    void operator()(sqlite3_stmt* statement) const;
  };

  Rows(sqlite3* database, std::string_view sql);

  std::unique_ptr<sqlite3_stmt, Finalize> statement_;
  int bound_ = 0;
};

// What a role keeps. `migrations[i]` is the SQL that takes version i to version i + 1, so a
// released entry never changes.
struct Schema {
  std::string_view name;
  int32_t application_id;
  std::span<const std::string_view> migrations;

  // Those that a database of this version lacks. Fails on a later version than the last.
  std::span<const std::string_view> After(int64_t version) const;
};

// One SQLite connection. Not thread-safe.
class Database {
 public:
  // For other programs' files: writes nothing, beside them either, and runs none of their SQL
  // functions.
  static Database OpenForReading(const Path& path);

  // For reading a role's database while it runs, whatever its version.
  static Database OpenBesideWriters(const Path& path);

  // Creates the file (mode 0600) or migrates it. Commits are durable, and deleted rows are
  // overwritten. Fails, changing nothing, on another program's or a later version's database.
  static Database Open(const Path& path, const Schema& schema);

  // Values are bound to the ?s in order.
  template <typename... Values>
  Rows Query(std::string_view sql, const Values&... values) {
    Rows rows(connection_.get(), sql);
    (rows.Bind(values), ...);
    return rows;
  }

  // The first column of the first row; empty if there is no row or it is NULL.
  template <typename... Values>
  std::optional<int64_t> QueryInteger(std::string_view sql, const Values&... values) {
    Rows rows = Query(sql, values...);
    return rows.Next() ? rows.OptionalInteger(0) : std::nullopt;
  }

  // Visits those columns of a table's rows. A column that the table lacks reads as NULL.
  void ScanIntegers(std::string_view table, const std::vector<std::string_view>& columns,
                    RowIds rows, const std::function<void(Integers)>& visit);

  // Returns the number of rows changed.
  template <typename... Values>
  int64_t Execute(std::string_view sql, const Values&... values) {
    Query(sql, values...).Next();
    return Changes();
  }

  // Of the last statement.
  int64_t Changes() const;
  // Does nothing outside a transaction.
  void RollBack() noexcept;

  // Empties the write-ahead log, which holds earlier versions of rows, unless a reader needs it.
  void EraseHistory();
  // Writes one state of it to a new file (mode 0600). Fails if it is damaged.
  void CopyTo(const Path& file);

 private:
  friend class Transaction;
  struct Close {
    void operator()(sqlite3* connection) const;
  };

  Database(const std::string& name, int flags);
  void Script(const std::string& sql);
  void Migrate(const Schema& schema);

  std::unique_ptr<sqlite3, Close> connection_;
  // Set if the file alone has all rows, and does not change.
  std::optional<Path> whole_file_;
};

// Holds the write lock, and rolls back unless committed.
class Transaction {
 public:
  explicit Transaction(Database& database);
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;
  ~Transaction();

  void Commit();

 private:
  Database* database_;
};

// Records `owner` in a new database's one-row table `owner(id)`. False if it has another.
bool ClaimFor(Database& database, ByteView owner);

}  // namespace penrose::db
