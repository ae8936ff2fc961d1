#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <variant>

#include "common/base/bytes.h"
#include "common/base/clock.h"
#include "common/base/error.h"

// The SQL interface. sqlite.h opens a file, and connect.h a file or a PostgreSQL server.
//
//   Transaction transaction(database);
//   for (Rows rows = database.Query("SELECT name FROM t WHERE id > ?1", 7); rows.Next();)
//     names.emplace_back(rows.Text(0));
//   database.Execute("DELETE FROM t WHERE id > ?1", 7);
//   transaction.Commit();
//
// Parameters are ?1, ?2, ...; SQLite also takes a bare ?. PostgreSQL's integers must be BIGINT.
namespace penrose::db {

// The database itself refused.
class DatabaseError : public Error {
 public:
  using Error::Error;
};

// NULL, an integer, text or bytes.
using Value = std::variant<std::monostate, int64_t, std::string_view, ByteView>;
using Values = std::vector<Value>;

// A query's rows, one at a time. Views last until the next call of Next(). It must not outlive its
// database.
class Rows {
 public:
  // What each kind of database implements.
  class Cursor {
   public:
    virtual ~Cursor() = default;
    virtual bool Next() = 0;
    virtual size_t columns() const = 0;
    virtual bool IsNull(int column) const = 0;
    virtual std::optional<int64_t> OptionalInteger(int column) const = 0;
    virtual ByteView Blob(int column) const = 0;
  };

  explicit Rows(std::unique_ptr<Cursor> cursor) : cursor_(std::move(cursor)) {}

  bool Next() { return cursor_->Next(); }
  size_t columns() const { return cursor_->columns(); }

  bool IsNull(int column) const { return cursor_->IsNull(column); }
  // Empty unless the column holds an integer.
  std::optional<int64_t> OptionalInteger(int column) const {
    return cursor_->OptionalInteger(column);
  }
  // Fails unless the column holds an integer.
  int64_t Integer(int column) const;
  // These two are empty for NULL.
  ByteView Blob(int column) const { return cursor_->Blob(column); }
  std::string_view Text(int column) const { return AsText(Blob(column)); }
  // For copying a column of unknown type. Text comes as bytes.
  Value At(int column) const;

 private:
  std::unique_ptr<Cursor> cursor_;
};

// The tables of one role. `migrations[i]` is the SQL that takes version i to version i + 1, so a
// released entry never changes.
struct Schema {
  std::string_view name;
  int32_t application_id;
  std::span<const std::string_view> migrations;

  // The migrations that a database of this version lacks. Fails on a version after the last.
  std::span<const std::string_view> After(int64_t version) const;
};

enum class Access : uint8_t {
  // Reads one state of the database, and blocks nobody.
  kSnapshot,
  // Writes beside other kShared transactions, if the database can.
  kShared,
  kExclusive,
};

// One connection. Not thread-safe. Commits are durable, and statements are prepared only once.
class Database {
 public:
  // Gets the position of a set of values, and a row that it gave.
  using Visit = std::function<void(size_t, const Rows&)>;

  virtual ~Database() = default;

  template <typename... Arguments>
  Rows Query(std::string_view sql, const Arguments&... arguments) {
    return Run(sql, {Value(arguments)...});
  }

  // The first column of the first row; empty if there is no row or it is NULL.
  template <typename... Arguments>
  std::optional<int64_t> QueryInteger(std::string_view sql, const Arguments&... arguments) {
    Rows rows = Query(sql, arguments...);
    return rows.Next() ? rows.OptionalInteger(0) : std::nullopt;
  }

  // Returns the number of rows changed.
  template <typename... Arguments>
  int64_t Execute(std::string_view sql, const Arguments&... arguments) {
    const Values values = {Value(arguments)...};
    return RunEach(sql, std::span(&values, 1), {});
  }

  // Runs `sql` with each set of values, in order and in one round trip. Returns the number of rows
  // changed. `visit` may be empty, and must not use the database.
  virtual int64_t RunEach(std::string_view sql, std::span<const Values> sets,
                          const Visit& visit) = 0;

  // Overwrites earlier versions of rows, as far as the database allows.
  virtual void EraseHistory() = 0;

  // The rest is for machines that share a server. The defaults are right for a file, which has one
  // machine and one writer at a time.

  // The time that all users of the database go by: the server's, or else `local`.
  virtual UnixSeconds Now(const Clock& local) { return local.Now(); }
  // Within a kShared transaction: the least number that no other one has. Writers that keep to
  // rows of their own lane never wait for each other.
  virtual int64_t TakeLane() { return 0; }
  // An advisory lock, which keeps other machines from long work that only one need do. It can be
  // lost unnoticed, so correctness must not depend on it.
  virtual bool TryLock() { return true; }
  virtual void Unlock() noexcept {}
  // Whether the tables were loaded from a dump, or a replica was promoted, since AcceptCopy(). They
  // may then lack later commits.
  virtual bool IsCopy() { return false; }
  virtual void AcceptCopy() {}

 private:
  friend class Transaction;

  virtual Rows Run(std::string_view sql, const Values& values) = 0;
  virtual void Begin(Access access) = 0;
  virtual void Commit() = 0;
  virtual void RollBack() noexcept = 0;
};

// Rolls back unless committed. A commit that fails may have taken effect.
class Transaction {
 public:
  explicit Transaction(Database& database, Access access = Access::kExclusive);
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;
  ~Transaction();

  void Commit();

 private:
  Database* database_;
};

// Records `owner` in a new database's one-row table `owner(id)`. False if it has another owner.
bool BindToOwner(Database& database, ByteView owner);

}  // namespace penrose::db
