#include "common/db/postgres_client.h"

#include <poll.h>

#include "common/base/text.h"

namespace penrose::db {
namespace {

constexpr Oid kByteaOid = 17;
constexpr Oid kInt8Oid = 20;
constexpr Oid kTextOid = 25;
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

std::string FirstLine(const char* message) {
  const std::string_view text = message;
  return Excerpt(Trim(text.substr(0, text.find('\n'))), 300);
}

bool Succeeded(const PGresult* result) {
  const ExecStatusType status = PQresultStatus(result);
  return status == PGRES_COMMAND_OK || status == PGRES_TUPLES_OK;
}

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
      } else if (const auto* text = std::get_if<std::string_view>(&value)) {
        bytes = AsBytes(text->empty() ? "" : *text);
        type = kTextOid;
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

}  // namespace

// Over a result that has arrived whole.
class PostgresClient::Cursor final : public Rows::Cursor {
 public:
  explicit Cursor(Result result) : result_(std::move(result)) {}

  bool Next() override { return ++row_ < PQntuples(result_.get()); }
  size_t columns() const override { return PQnfields(result_.get()); }
  bool IsNull(int column) const override { return PQgetisnull(result_.get(), row_, column) != 0; }

  std::optional<int64_t> OptionalInteger(int column) const override {
    if (IsNull(column) || PQftype(result_.get(), column) != kInt8Oid) return std::nullopt;
    return static_cast<int64_t>(ByteReader(Blob(column), "an integer").Take<uint64_t>());
  }

  ByteView Blob(int column) const override {
    return AsBytes({PQgetvalue(result_.get(), row_, column),
                    static_cast<size_t>(PQgetlength(result_.get(), row_, column))});
  }

 private:
  Result result_;
  int row_ = -1;
};

PostgresClient::PostgresClient(std::string url) : url_(std::move(url)) {
  // libpq's own complaint would quote the URL, with its password.
  PQconninfoOption* const parsed = PQconninfoParse(url_.c_str(), nullptr);
  if (parsed == nullptr) {
    Fail(
        "the database's URL is not well-formed: it reads postgresql://USER@HOST:PORT/NAME, with "
        "other characters than letters and digits percent-encoded");
  }
  PQconninfoFree(parsed);
}

Rows PostgresClient::Run(std::string_view sql, const Values& values) {
  Result result = std::move(Pipeline(Prepare(sql, values), std::span(&values, 1)).front());
  Require(result);
  return Rows(std::make_unique<Cursor>(std::move(result)));
}

int64_t PostgresClient::RunEach(std::string_view sql, std::span<const Values> sets,
                                const Database::Visit& visit) {
  std::vector<Result> results = Pipeline(Prepare(sql, sets[0]), sets);
  for (const Result& result : results) Require(result);
  int64_t changed = 0;
  for (size_t set = 0; set < sets.size(); ++set) {
    changed += ParseInteger(PQcmdTuples(results[set].get())).value_or(0);
    if (!visit) continue;
    for (Rows rows(std::make_unique<Cursor>(std::move(results[set]))); rows.Next();)
      visit(set, rows);
  }
  return changed;
}

void PostgresClient::RunOrDisconnect(const char* sql) noexcept {
  try {
    Script(sql);
  } catch (const std::exception&) {
    server_.reset();
  }
}

// The server sends nothing unasked, except when it closes the connection. Reading that updates the
// status.
bool PostgresClient::IsConnected() {
  pollfd socket{PQsocket(server_.get()), POLLIN};
  while (PQstatus(server_.get()) == CONNECTION_OK && poll(&socket, 1, 0) > 0) {
    if (PQconsumeInput(server_.get()) == 0) return false;
  }
  return PQstatus(server_.get()) == CONNECTION_OK;
}

void PostgresClient::ConnectIfLost() {
  if (IsConnected()) return;
  // The URL comes last, and so can change the others.
  constexpr std::array<const char*, 9> kKeys = {
      "fallback_application_name", "connect_timeout",  "tcp_user_timeout",     "keepalives_idle",
      "keepalives_interval",       "keepalives_count", "target_session_attrs", "dbname"};
  const std::array<const char*, kKeys.size()> values = {"penrose", "5", "30000",      "10",
                                                        "5",       "3", "read-write", url_.c_str()};
  statements_.clear();
  server_.reset(PQconnectdbParams(kKeys.data(), values.data(), 1));
  if (PQstatus(server_.get()) != CONNECTION_OK) Disconnect();
  PQsetNoticeProcessor(server_.get(), [](void*, const char*) {}, nullptr);
  PQsetnonblocking(server_.get(), 1);
  if (!Succeeded(Outcome(PQsendQuery(server_.get(), kSessionSettings)).get())) Disconnect();
}

void PostgresClient::Disconnect() {
  const std::string reason = FirstLine(PQerrorMessage(server_.get()));
  server_.reset();
  Fail<DatabaseError>("PostgreSQL: {}", reason);
}

// Only the primary message, since the detail can quote a row.
void PostgresClient::Require(const Result& result) {
  if (Succeeded(result.get())) return;
  const char* const reason = PQresultErrorField(result.get(), PG_DIAG_MESSAGE_PRIMARY);
  if (reason == nullptr) Disconnect();
  Fail<DatabaseError>("PostgreSQL: {}", FirstLine(reason));
}

// Sends what is queued and takes in what comes, so no number of statements can deadlock.
PostgresClient::Result PostgresClient::NextResult() {
  PGconn* const server = server_.get();
  for (int unsent = PQflush(server); unsent >= 0 && PQisBusy(server) == 1;
       unsent = PQflush(server)) {
    pollfd socket{PQsocket(server), static_cast<short>(unsent > 0 ? POLLIN | POLLOUT : POLLIN)};
    if (TEMP_FAILURE_RETRY(poll(&socket, 1, static_cast<int>(timeout_ns_ / kMillisecondNs))) == 0) {
      server_.reset();
      Fail<DatabaseError>("PostgreSQL: no answer in {} s", timeout_ns_ / kSecondNs);
    }
    if (PQconsumeInput(server) == 0) Disconnect();
  }
  return {PQgetResult(server), PQclear};
}

// Waits for a command's last result, which is its error if it failed. `was_sent` is what libpq
// returned on sending it.
PostgresClient::Result PostgresClient::Outcome(int was_sent) {
  if (was_sent != 1) Disconnect();
  Result last(nullptr, PQclear);
  while (Result result = NextResult()) last = std::move(result);
  return last;
}

std::string PostgresClient::Script(const std::string& sql) {
  const Result result = Outcome(PQsendQuery(server_.get(), sql.c_str()));
  Require(result);
  return PQcmdStatus(result.get());
}

// Returns the statement's name.
const std::string& PostgresClient::Prepare(std::string_view sql, const Values& example) {
  if (const auto found = statements_.find(sql); found != statements_.end()) return found->second;
  std::string text(sql);
  std::ranges::replace(text, '?', '$');
  const std::string name = fmt::format("s{}", statements_.size());
  const Parameters parameters(example);
  Require(Outcome(PQsendPrepare(server_.get(), name.c_str(), text.c_str(), parameters.count(),
                                parameters.types.data())));
  return statements_.emplace(sql, name).first->second;
}

std::vector<PostgresClient::Result> PostgresClient::Pipeline(const std::string& statement,
                                                             std::span<const Values> sets) {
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

}  // namespace penrose::db
