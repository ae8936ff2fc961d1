#include "common/db/postgres.h"

#include "common/db/postgres_client.h"

namespace penrose::db {
namespace {

// Identifies this copy of the tables. Loading a dump changes their object id, and point-in-time
// recovery or a promotion starts a new WAL timeline.
constexpr std::string_view kIncarnation =
    "concat_ws(' ', (pg_control_system()).system_identifier, 'penrose_schema'::regclass::oid,"
    " left(pg_walfile_name(pg_current_wal_lsn()), 8))";

// For work on whole tables.
constexpr int64_t kLongTimeoutNs = 1800 * kSecondNs;

// Locks are taken on the table `owner`, or named after it, so tasks in other schemas share none.
class Postgres final : public Database {
 public:
  Postgres(std::string url, const Schema& schema, bool may_migrate) : client_(std::move(url)) {
    Migrate(schema, may_migrate);
  }

  int64_t RunEach(std::string_view sql, std::span<const Values> sets, const Visit& visit) override {
    if (sets.empty()) return 0;
    Reconnect();
    return client_.RunEach(sql, sets, visit);
  }

  UnixSeconds Now(const Clock& /*local*/) override {
    return QueryInteger("SELECT floor(extract(epoch FROM clock_timestamp()))::bigint").value_or(0);
  }

  int64_t TakeLane() override {
    const std::optional<int64_t> lane = QueryInteger(
        "SELECT lane::bigint FROM generate_series(0, 999) AS lane"
        " WHERE pg_try_advisory_xact_lock('owner'::regclass::int, lane) LIMIT 1");
    if (!lane) Fail<DatabaseError>("PostgreSQL: more than 1,000 processes are writing at once");
    return *lane;
  }

  bool TryLock() override {
    return QueryInteger("SELECT pg_try_advisory_lock('owner'::regclass::int, -1)::int::bigint") ==
           1;
  }

  void Unlock() noexcept override { client_.RunOrDisconnect("SELECT pg_advisory_unlock_all()"); }

  bool IsCopy() override {
    return QueryInteger(fmt::format("SELECT count(*) FROM penrose_schema WHERE incarnation = {}",
                                    kIncarnation)) == 0;
  }

  void AcceptCopy() override {
    Execute(fmt::format("UPDATE penrose_schema SET incarnation = {}", kIncarnation));
  }

  // Earlier versions stay until they are vacuumed, and in the log until it is recycled.
  void EraseHistory() override {}

 private:
  Rows Run(std::string_view sql, const Values& values) override {
    Reconnect();
    return client_.Run(sql, values);
  }

  void Begin(Access access) override {
    Reconnect();
    is_in_transaction_ = true;
    if (access == Access::kShared) {
      client_.Script("BEGIN; LOCK TABLE owner IN ROW SHARE MODE");
      return;
    }
    client_.Script(std::string(access == Access::kExclusive
                                   ? "BEGIN; LOCK TABLE owner IN EXCLUSIVE MODE"
                                   : "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY") +
                   "; SET LOCAL idle_in_transaction_session_timeout = '30min'");
    client_.set_timeout_ns(kLongTimeoutNs);
  }

  void Commit() override {
    client_.set_timeout_ns(PostgresClient::kUsualTimeoutNs);
    // After an error, COMMIT succeeds and means ROLLBACK.
    if (client_.Script("COMMIT") != "COMMIT")
      Fail<DatabaseError>("PostgreSQL: the transaction was rolled back");
    is_in_transaction_ = false;
  }

  void RollBack() noexcept override {
    client_.set_timeout_ns(PostgresClient::kUsualTimeoutNs);
    client_.RunOrDisconnect("ROLLBACK");
    is_in_transaction_ = false;
  }

  // A new connection would carry on outside the transaction.
  void Reconnect() {
    if (!is_in_transaction_) client_.ConnectIfLost();
  }

  // A failure leaves the transaction to end with the connection.
  void Migrate(const Schema& schema, bool may_migrate) {
    Reconnect();
    client_.set_timeout_ns(kLongTimeoutNs);
    is_in_transaction_ = true;
    client_.Script(
        fmt::format("BEGIN; SET LOCAL lock_timeout = 0; SELECT pg_advisory_xact_lock({})",
                    schema.application_id));
    if (QueryInteger("SELECT count(*) FROM pg_tables WHERE schemaname = current_schema()") == 0) {
      client_.Script(
          fmt::format("CREATE TABLE penrose_schema AS SELECT {}::bigint AS role, 0::bigint AS "
                      "version, '' AS incarnation",
                      schema.application_id));
      AcceptCopy();
    }
    if (QueryInteger("SELECT count(to_regclass('penrose_schema'))") == 0 ||
        QueryInteger("SELECT role FROM penrose_schema") != schema.application_id) {
      Fail(
          "the PostgreSQL database holds tables that are not a Penrose {}'s; give it a database "
          "or a schema of its own",
          schema.name);
    }
    const auto pending = About("PostgreSQL", [&] {
      return schema.After(QueryInteger("SELECT version FROM penrose_schema").value_or(0));
    });
    if (!pending.empty() && !may_migrate)
      Fail("the PostgreSQL database is empty, or of an earlier version");
    for (const std::string_view migration : pending)
      client_.Script(fmt::format("{}; UPDATE penrose_schema SET version = version + 1", migration));
    Commit();
  }

  PostgresClient client_;
  bool is_in_transaction_ = false;
};

}  // namespace

std::unique_ptr<Database> ConnectToPostgres(const std::string& url, const Schema& schema,
                                            bool may_migrate) {
  return std::make_unique<Postgres>(url, schema, may_migrate);
}

}  // namespace penrose::db
