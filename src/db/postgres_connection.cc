#include <libpq-fe.h>
#include <poll.h>

#include <map>

#include "base/text.h"
#include "db/backends.h"

namespace penrose::db {
namespace {

using Result = std::unique_ptr<PGresult, decltype(&PQclear)>;

constexpr Oid kByteaOid = 17;
constexpr Oid kInt8Oid = 20;
constexpr int kBinaryFormat = 1;

// A plan is made once, often while its table is empty, so none may count on a table being small.
// The time-outs keep a frozen process from holding up the others for long.
constexpr const char* kSessionSettings = R"sql(
  SET enable_seqscan = off; SET jit = off; SET client_min_messages = error;
  SET default_transaction_isolation = 'read committed';
  SET lock_timeout = '10s'; SET idle_in_transaction_session_timeout = '30s';
  SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3;
  SELECT set_config('synchronous_commit', 'on', false)
    WHERE current_setting('synchronous_commit') = 'off'
)sql";

// Loading a dump makes the tables anew, and recovery to a point or a promotion starts a timeline.
constexpr std::string_view kIncarnation =
    "concat_ws(' ', (pg_control_system()).system_identifier, 'penrose_schema'::regclass::oid,"
    " left(pg_walfile_name(pg_current_wal_lsn()), 8))";

// For how long the server may be silent: longer than it waits for a lock; and in work on whole
// tables.
constexpr int64_t kPatienceNs = 15 * kSecondNs;
constexpr int64_t kLongPatienceNs = 1800 * kSecondNs;

std::string FirstLine(const char* message) {
  const std::string_view text = message;
  return Excerpt(Trim(text.substr(0, text.find('\n'))), 300);
}

class PostgresRow final : public Row {
 public:
  PostgresRow(const PGresult* result, int row) : result_(result), row_(row) {}

  size_t size() const override { return PQnfields(result_); }
  Value At(int column) const override {
    if (PQgetisnull(result_, row_, column) != 0) return {};
    const ByteView bytes = AsBytes({PQgetvalue(result_, row_, column),
                                    static_cast<size_t>(PQgetlength(result_, row_, column))});
    if (PQftype(result_, column) != kInt8Oid) return bytes;
    return static_cast<int64_t>(ByteReader(bytes, "an integer").Take<uint64_t>());
  }

 private:
  const PGresult* result_;
  int row_;
};

// A set of values as libpq takes them.
struct Parameters {
  explicit Parameters(const Values& values) : integers(values.size()) {
    for (const Value& value : values) {
      ByteView bytes;
      Oid type = 0;
      if (const auto* integer = std::get_if<int64_t>(&value)) {
        bytes = integers[types.size()] = ByteWriter().Put(static_cast<uint64_t>(*integer)).Finish();
        type = kInt8Oid;
      } else if (const auto* blob = std::get_if<ByteView>(&value)) {
        bytes = blob->empty() ? AsBytes("") : *blob;
        type = kByteaOid;
      }
      types.push_back(type);
      starts.push_back(AsText(bytes).data());
      lengths.push_back(static_cast<int>(bytes.size()));
      formats.push_back(kBinaryFormat);
    }
  }
  int count() const { return static_cast<int>(types.size()); }

  std::vector<Bytes> integers;
  std::vector<Oid> types;
  std::vector<const char*> starts;
  std::vector<int> lengths;
  std::vector<int> formats;
};

// Locks are taken on the table `owner`, or named after it, so tasks in other schemas share none.
class PostgresConnection final : public Connection {
 public:
  PostgresConnection(std::string url, const Schema& schema, bool may_migrate)
      : url_(std::move(url)) {
    // libpq's own complaint would quote the URL, with its password.
    PQconninfoOption* const parsed = PQconninfoParse(url_.c_str(), nullptr);
    if (parsed == nullptr) {
      Fail(
          "the database's URL is not well-formed: it reads postgresql://USER@HOST:PORT/NAME, with "
          "other characters than letters and digits percent-encoded");
    }
    PQconninfoFree(parsed);
    Migrate(schema, may_migrate);
  }

  int64_t RunEach(std::string_view sql, std::span<const Values> sets, const Visit& visit) override {
    if (sets.empty()) return 0;
    Reconnect();
    const std::vector<Result> results = Pipeline(Prepare(sql, sets[0]), sets);
    for (const Result& result : results) Require(result);
    int64_t changed = 0;
    for (size_t set = 0; set < sets.size(); ++set) {
      PGresult* const result = results[set].get();
      for (int row = 0; visit && row < PQntuples(result); ++row)
        visit(set, PostgresRow(result, row));
      changed += ParseInteger(PQcmdTuples(result)).value_or(0);
    }
    return changed;
  }

  UnixSeconds Now() override {
    return QueryInteger("SELECT floor(extract(epoch FROM clock_timestamp()))::bigint").value_or(0);
  }

  int64_t TakeLane() override {
    const std::optional<int64_t> lane = QueryInteger(
        "SELECT lane::bigint FROM generate_series(0, 999) AS lane"
        " WHERE pg_try_advisory_xact_lock('owner'::regclass::int, lane) LIMIT 1");
    if (!lane) Fail<DatabaseError>("PostgreSQL: more than 1,000 processes are writing at once");
    return *lane;
  }

  bool TryClaim() override {
    return QueryInteger("SELECT pg_try_advisory_lock('owner'::regclass::int, -1)::int::bigint") ==
           1;
  }

  void Unclaim() noexcept override { RunOrDisconnect("SELECT pg_advisory_unlock_all()"); }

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
  void Begin(Access access) override {
    Reconnect();
    is_in_transaction_ = true;
    if (access == Access::kShared) {
      Script("BEGIN; LOCK TABLE owner IN ROW SHARE MODE");
      return;
    }
    Script(std::string(access == Access::kExclusive
                           ? "BEGIN; LOCK TABLE owner IN EXCLUSIVE MODE"
                           : "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY") +
           "; SET LOCAL idle_in_transaction_session_timeout = '30min'");
    patience_ns_ = kLongPatienceNs;
  }

  void Commit() override {
    patience_ns_ = kPatienceNs;
    // After an error, COMMIT succeeds and means ROLLBACK.
    if (std::string_view(PQcmdStatus(Script("COMMIT").get())) != "COMMIT")
      Fail<DatabaseError>("PostgreSQL: the transaction was rolled back");
    is_in_transaction_ = false;
  }

  void RollBack() noexcept override {
    patience_ns_ = kPatienceNs;
    RunOrDisconnect("ROLLBACK");
    is_in_transaction_ = false;
  }

  void RunOrDisconnect(const char* sql) noexcept {
    try {
      Script(sql);
    } catch (const std::exception&) {
      server_.reset();
    }
  }

  // A server says nothing unasked but its farewell.
  bool IsConnected() {
    pollfd socket{PQsocket(server_.get()), POLLIN};
    while (PQstatus(server_.get()) == CONNECTION_OK && poll(&socket, 1, 0) > 0) {
      if (PQconsumeInput(server_.get()) == 0) return false;
    }
    return PQstatus(server_.get()) == CONNECTION_OK;
  }

  void Reconnect() {
    if (is_in_transaction_ || IsConnected()) return;
    // The URL comes last, and so can change the others.
    constexpr std::array<const char*, 9> kKeys = {
        "fallback_application_name", "connect_timeout",  "tcp_user_timeout",     "keepalives_idle",
        "keepalives_interval",       "keepalives_count", "target_session_attrs", "dbname"};
    const std::array<const char*, kKeys.size()> values = {
        "penrose", "5", "30000", "10", "5", "3", "read-write", url_.c_str()};
    statements_.clear();
    server_.reset(PQconnectdbParams(kKeys.data(), values.data(), 1));
    if (PQstatus(server_.get()) != CONNECTION_OK) Disconnect();
    PQsetNoticeProcessor(server_.get(), [](void*, const char*) {}, nullptr);
    PQsetnonblocking(server_.get(), 1);
    if (!Succeeded(Outcome(PQsendQuery(server_.get(), kSessionSettings)))) Disconnect();
  }

  [[noreturn]] void Disconnect() {
    const std::string reason = FirstLine(PQerrorMessage(server_.get()));
    server_.reset();
    Fail<DatabaseError>("PostgreSQL: {}", reason);
  }

  static bool Succeeded(const Result& result) {
    const ExecStatusType status = PQresultStatus(result.get());
    return status == PGRES_COMMAND_OK || status == PGRES_TUPLES_OK;
  }

  // Only the primary message, since the detail can quote a row.
  void Require(const Result& result) {
    if (Succeeded(result)) return;
    const char* const reason = PQresultErrorField(result.get(), PG_DIAG_MESSAGE_PRIMARY);
    if (reason == nullptr) Disconnect();
    Fail<DatabaseError>("PostgreSQL: {}", FirstLine(reason));
  }

  // Sends what is queued and takes in what comes, so no number of statements can deadlock.
  Result NextResult() {
    PGconn* const server = server_.get();
    for (int unsent = PQflush(server); unsent >= 0 && PQisBusy(server) == 1;
         unsent = PQflush(server)) {
      pollfd socket{PQsocket(server), static_cast<short>(unsent > 0 ? POLLIN | POLLOUT : POLLIN)};
      if (TEMP_FAILURE_RETRY(poll(&socket, 1, static_cast<int>(patience_ns_ / kMillisecondNs))) ==
          0) {
        server_.reset();
        Fail<DatabaseError>("PostgreSQL: no answer in {} s", patience_ns_ / kSecondNs);
      }
      if (PQconsumeInput(server) == 0) Disconnect();
    }
    return {PQgetResult(server), PQclear};
  }

  // Of a command, given what sending it returned: its last result, which is its error if it has
  // one.
  Result Outcome(int was_sent) {
    if (was_sent != 1) Disconnect();
    Result last(nullptr, PQclear);
    while (Result result = NextResult()) last = std::move(result);
    return last;
  }

  Result Script(const std::string& sql) {
    Result result = Outcome(PQsendQuery(server_.get(), sql.c_str()));
    Require(result);
    return result;
  }

  // Returns the statement's name.
  const std::string& Prepare(std::string_view sql, const Values& example) {
    if (const auto found = statements_.find(sql); found != statements_.end()) return found->second;
    std::string text(sql);
    std::ranges::replace(text, '?', '$');
    const std::string name = fmt::format("s{}", statements_.size());
    const Parameters parameters(example);
    Require(Outcome(PQsendPrepare(server_.get(), name.c_str(), text.c_str(), parameters.count(),
                                  parameters.types.data())));
    return statements_.emplace(sql, name).first->second;
  }

  std::vector<Result> Pipeline(const std::string& statement, std::span<const Values> sets) {
    PGconn* const server = server_.get();
    const auto require = [&](bool succeeded) {
      if (!succeeded) Disconnect();
    };
    require(PQenterPipelineMode(server) == 1);
    for (const Values& values : sets) {
      const Parameters parameters(values);
      require(PQsendQueryPrepared(server, statement.c_str(), parameters.count(),
                                  parameters.starts.data(), parameters.lengths.data(),
                                  parameters.formats.data(), kBinaryFormat) == 1);
    }
    require(PQpipelineSync(server) == 1);
    std::vector<Result> results;
    while (results.size() < sets.size()) {
      require(results.emplace_back(NextResult()) != nullptr);
      require(NextResult() == nullptr);
    }
    require(PQresultStatus(NextResult().get()) == PGRES_PIPELINE_SYNC);
    require(PQexitPipelineMode(server) == 1);
    return results;
  }

  // A failure leaves the transaction to end with the connection.
  void Migrate(const Schema& schema, bool may_migrate) {
    Reconnect();
    patience_ns_ = kLongPatienceNs;
    is_in_transaction_ = true;
    Script(fmt::format("BEGIN; SET LOCAL lock_timeout = 0; SELECT pg_advisory_xact_lock({})",
                       schema.application_id));
    if (QueryInteger("SELECT count(*) FROM pg_tables WHERE schemaname = current_schema()") == 0) {
      Script(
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
      Script(fmt::format("{}; UPDATE penrose_schema SET version = version + 1", migration));
    Commit();
  }

  const std::string url_;
  std::unique_ptr<PGconn, decltype(&PQfinish)> server_{nullptr, PQfinish};
  std::map<std::string, std::string, std::less<>> statements_;
  bool is_in_transaction_ = false;
  int64_t patience_ns_ = kPatienceNs;
};

}  // namespace

std::unique_ptr<Connection> ConnectToPostgres(const std::string& url, const Schema& schema,
                                              bool may_migrate) {
  return std::make_unique<PostgresConnection>(url, schema, may_migrate);
}

}  // namespace penrose::db
