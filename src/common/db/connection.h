#pragma once

#include <variant>

#include "common/base/clock.h"
#include "common/db/sqlite.h"

// One interface to SQLite and PostgreSQL, for a role that can keep its state in either. Statements
// are in the SQL that both speak, with parameters ?1, ?2, ... and only integers and bytes.
namespace penrose::db {

using Value = std::variant<std::monostate, int64_t, ByteView>;
using Values = std::vector<Value>;

// Its views last for the call that it is given to.
class Row {
 public:
  virtual ~Row() = default;
  virtual size_t size() const = 0;
  virtual Value At(int column) const = 0;

  // Empty for NULL.
  std::optional<int64_t> OptionalInteger(int column) const;
  // These fail on another type.
  int64_t Integer(int column) const;
  ByteView Blob(int column) const;
};

enum class Access : uint8_t {
  // Reads one state of the database, and holds nobody up.
  kSnapshot,
  // Writes beside other kShared transactions, if the database can.
  kShared,
  kExclusive,
};

// Not thread-safe. Commits are durable. One that is lost is made again outside a transaction.
class Connection {
 public:
  // Also gets the number of the set of values that gave the row.
  using Visit = std::function<void(size_t, const Row&)>;

  virtual ~Connection() = default;

  // Runs `sql` with each set of values, in order and in one round trip. Returns the number of rows
  // changed. `visit` must not use the connection.
  virtual int64_t RunEach(std::string_view sql, std::span<const Values> sets,
                          const Visit& visit) = 0;

  int64_t Execute(std::string_view sql, const Values& values = {});
  void Query(std::string_view sql, const Values& values,
             const std::function<void(const Row&)>& visit);
  // The first column of the one row; empty if there is none, or it is NULL.
  std::optional<int64_t> QueryInteger(std::string_view sql, const Values& values = {});

  // What all who share the database go by.
  virtual UnixSeconds Now() = 0;
  // Within a kShared transaction: the least number that no other one has.
  virtual int64_t TakeLane() = 0;
  // Keeps other machines from long work that only one need do. It can be lost unnoticed, so
  // nothing may depend on it for being correct.
  virtual bool TryClaim() = 0;
  virtual void Unclaim() noexcept = 0;
  // Whether another tool has put these tables here since AcceptCopy(), as far as the database can
  // tell: from a dump, or by a replica's promotion. They may then lack later commits.
  virtual bool IsCopy() = 0;
  virtual void AcceptCopy() = 0;
  // Overwrites earlier versions of rows, as far as the database allows.
  virtual void EraseHistory() = 0;

 private:
  friend class Work;
  virtual void Begin(Access access) = 0;
  virtual void Commit() = 0;
  virtual void RollBack() noexcept = 0;
};

// A transaction, which rolls back unless committed. A commit that fails may have taken effect.
class Work {
 public:
  Work(Connection& connection, Access access);
  Work(const Work&) = delete;
  Work& operator=(const Work&) = delete;
  ~Work();

  void Commit();

 private:
  Connection* connection_;
};

// A file's path, or PostgreSQL's URL.
class Location {
 public:
  Location() = default;
  explicit Location(std::string text) : text_(std::move(text)) {}

  bool is_url() const;
  // It may hold a password.
  const std::string& text() const { return text_; }
  // Fit to print.
  std::string Name() const { return is_url() ? "the PostgreSQL database" : text_; }

 private:
  std::string text_;
};

// Each makes a table `owner`, and the same tables as the other.
struct Schemas {
  Schema sqlite;
  std::span<const std::string_view> postgres_migrations;
  // If not, PostgreSQL must have the last version already.
  bool may_migrate = true;
};

// Creates the tables or migrates them. Fails, changing nothing, on another program's or a later
// version's. A file has no clock of its own, and goes by `clock`.
std::unique_ptr<Connection> Connect(const Location& location, const Schemas& schemas,
                                    const Clock& clock);

}  // namespace penrose::db
