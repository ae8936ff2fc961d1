#include <map>

#include "common/db/backends.h"

namespace penrose::db {
namespace {

class SqliteRow final : public Row {
 public:
  explicit SqliteRow(const Rows& rows) : rows_(&rows) {}

  size_t size() const override { return rows_->columns(); }
  Value At(int column) const override {
    if (const std::optional<int64_t> integer = rows_->OptionalInteger(column)) return *integer;
    return rows_->IsNull(column) ? Value() : rows_->Blob(column);
  }

 private:
  const Rows* rows_;
};

// SQLite has one writer at a time, so there is one lane and nothing to claim.
class SqliteConnection final : public Connection {
 public:
  SqliteConnection(const Path& path, const Schema& schema, const Clock& clock)
      : database_(Database::Open(path, schema)), clock_(&clock) {
    database_.Execute("PRAGMA cache_size = -65536");
    // A page that changes often is then copied from the log less often.
    database_.Execute("PRAGMA wal_autocheckpoint = 4000");
  }

  int64_t RunEach(std::string_view sql, std::span<const Values> sets, const Visit& visit) override {
    auto found = statements_.find(sql);
    if (found == statements_.end()) found = statements_.emplace(sql, database_.Query(sql)).first;
    // One that stopped short would keep its snapshot, and with it the log.
    const std::unique_ptr<Rows, void (*)(Rows*)> rows(&found->second,
                                                      [](Rows* used) { used->Rewind(); });
    int64_t changed = 0;
    for (size_t set = 0; set < sets.size(); ++set) {
      rows->Rewind();
      for (const Value& value : sets[set])
        std::visit([&](const auto& content) { rows->Bind(content); }, value);
      while (rows->Next()) {
        if (visit) visit(set, SqliteRow(*rows));
      }
      changed += database_.Changes();
    }
    return changed;
  }

  UnixSeconds Now() override { return clock_->Now(); }
  int64_t TakeLane() override { return 0; }
  bool TryClaim() override { return true; }
  void Unclaim() noexcept override {}
  bool IsCopy() override { return false; }
  void AcceptCopy() override {}
  void EraseHistory() override { database_.EraseHistory(); }

 private:
  void Begin(Access access) override {
    Execute(access == Access::kSnapshot ? "BEGIN" : "BEGIN IMMEDIATE");
  }
  void Commit() override { Execute("COMMIT"); }
  void RollBack() noexcept override { database_.RollBack(); }

  Database database_;
  const Clock* clock_;
  std::map<std::string, Rows, std::less<>> statements_;
};

}  // namespace

std::unique_ptr<Connection> ConnectToSqlite(const Path& path, const Schema& schema,
                                            const Clock& clock) {
  return std::make_unique<SqliteConnection>(path, schema, clock);
}

}  // namespace penrose::db
