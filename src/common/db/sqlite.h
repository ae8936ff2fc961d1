#pragma once

#include <map>

#include "common/base/files.h"
#include "common/db/database.h"

struct sqlite3;
struct sqlite3_stmt;

namespace penrose::db {

// A row's values, each empty unless it is an integer.
using Integers = std::span<const std::optional<int64_t>>;

// Both ends included.
struct RowIds {
  // A WHERE clause, or nothing for all rows.
  std::string ToSql() const;
  int64_t first = INT64_MIN;
  int64_t last = INT64_MAX;
};

// An SQLite file. It must not be moved while it has Rows or a Transaction.
class Sqlite final : public Database {
 public:
  // For other programs' files: writes nothing, not even lock files beside them, and runs none of
  // their SQL functions.
  static Sqlite OpenForReading(const Path& path);

  // For reading a role's database while it runs, whatever its version.
  static Sqlite OpenBesideWriters(const Path& path);

  // Creates the file (mode 0600) or migrates it. Commits are durable, and deleted rows are
  // overwritten. Fails, changing nothing, on another program's or a later version's database.
  // Statements fail once the file has been removed or emptied.
  static Sqlite Open(const Path& path, const Schema& schema);

  // For filling an empty file that is thrown away if anything fails. It keeps no journal, and
  // syncs nothing.
  static Sqlite OpenDraft(const Path& path);

  // An empty database in a nameless file in $TMPDIR, for what does not fit in memory.
  static Sqlite OpenScratch();

  // Views do not count.
  bool HasTable(std::string_view table);
  bool HasColumn(std::string_view table, std::string_view column);

  int64_t RunEach(std::string_view sql, std::span<const Values> sets, const Visit& visit) override;
  // Empties the write-ahead log, unless a reader needs it.
  void EraseHistory() override;

  // Visits those columns of a table's rows, several times as fast as a query. A column that the
  // table lacks reads as NULL.
  void ScanIntegers(std::string_view table, const std::vector<std::string_view>& columns,
                    RowIds rows, const std::function<void(Integers)>& visit);

  // Writes a snapshot to a new file (mode 0600). Fails if the database is damaged.
  void CopyTo(const Path& file);

 private:
  class Cursor;
  struct Close {
    void operator()(sqlite3* connection) const;
    void operator()(sqlite3_stmt* statement) const;
  };
  // Prepared statements that are not in use, by their SQL.
  using Statements = std::map<std::string, std::unique_ptr<sqlite3_stmt, Close>, std::less<>>;

  Sqlite(const std::string& name, int flags);

  Rows Run(std::string_view sql, const Values& values) override;
  void Begin(Access access) override;
  void Commit() override;
  void RollBack() noexcept override;
  void Script(const std::string& sql);
  void Migrate(const Schema& schema);

  std::unique_ptr<sqlite3, Close> connection_;
  Statements statements_;
  // Set if the file alone has all rows, and does not change.
  std::optional<Path> whole_file_;
  bool must_stay_in_place_ = false;
};

}  // namespace penrose::db
