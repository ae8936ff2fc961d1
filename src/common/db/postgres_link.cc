#include "common/db/postgres_link.h"

#include <poll.h>

#include "common/base/text.h"

namespace penrose::db {
namespace {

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

std::string FirstLine(const char* message) {
  const std::string_view text = message;
  return Excerpt(Trim(text.substr(0, text.find('\n'))), 300);
}

bool Succeeded(const PGresult* result) {
  const ExecStatusType status = PQresultStatus(result);
  return status == PGRES_COMMAND_OK || status == PGRES_TUPLES_OK;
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

}  // namespace

PostgresLink::PostgresLink(std::string url) : url_(std::move(url)) {
  // libpq's own complaint would quote the URL, with its password.
  PQconninfoOption* const parsed = PQconninfoParse(url_.c_str(), nullptr);
  if (parsed == nullptr) {
    Fail(
        "the database's URL is not well-formed: it reads postgresql://USER@HOST:PORT/NAME, with "
        "other characters than letters and digits percent-encoded");
  }
  PQconninfoFree(parsed);
}

int64_t PostgresLink::RunEach(std::string_view sql, std::span<const Values> sets,
                              const Connection::Visit& visit) {
  const std::vector<Result> results = Pipeline(Prepare(sql, sets[0]), sets);
  for (const Result& result : results) Require(result);
  int64_t changed = 0;
  for (size_t set = 0; set < sets.size(); ++set) {
    PGresult* const result = results[set].get();
    for (int row = 0; visit && row < PQntuples(result); ++row) visit(set, PostgresRow(result, row));
    changed += ParseInteger(PQcmdTuples(result)).value_or(0);
  }
  return changed;
}

void PostgresLink::RunOrDisconnect(const char* sql) noexcept {
  try {
    Script(sql);
  } catch (const std::exception&) {
    server_.reset();
  }
}

// A server says nothing unasked but its farewell.
bool PostgresLink::IsConnected() {
  pollfd socket{PQsocket(server_.get()), POLLIN};
  while (PQstatus(server_.get()) == CONNECTION_OK && poll(&socket, 1, 0) > 0) {
    if (PQconsumeInput(server_.get()) == 0) return false;
  }
  return PQstatus(server_.get()) == CONNECTION_OK;
}

void PostgresLink::ConnectIfLost() {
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

void PostgresLink::Disconnect() {
  const std::string reason = FirstLine(PQerrorMessage(server_.get()));
  server_.reset();
  Fail<DatabaseError>("PostgreSQL: {}", reason);
}

// Only the primary message, since the detail can quote a row.
void PostgresLink::Require(const Result& result) {
  if (Succeeded(result.get())) return;
  const char* const reason = PQresultErrorField(result.get(), PG_DIAG_MESSAGE_PRIMARY);
  if (reason == nullptr) Disconnect();
  Fail<DatabaseError>("PostgreSQL: {}", FirstLine(reason));
}

// Sends what is queued and takes in what comes, so no number of statements can deadlock.
PostgresLink::Result PostgresLink::NextResult() {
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
PostgresLink::Result PostgresLink::Outcome(int was_sent) {
  if (was_sent != 1) Disconnect();
  Result last(nullptr, PQclear);
  while (Result result = NextResult()) last = std::move(result);
  return last;
}

std::string PostgresLink::Script(const std::string& sql) {
  const Result result = Outcome(PQsendQuery(server_.get(), sql.c_str()));
  Require(result);
  return PQcmdStatus(result.get());
}

// Returns the statement's name.
const std::string& PostgresLink::Prepare(std::string_view sql, const Values& example) {
  if (const auto found = statements_.find(sql); found != statements_.end()) return found->second;
  std::string text(sql);
  std::ranges::replace(text, '?', '$');
  const std::string name = fmt::format("s{}", statements_.size());
  const Parameters parameters(example);
  Require(Outcome(PQsendPrepare(server_.get(), name.c_str(), text.c_str(), parameters.count(),
                                parameters.types.data())));
  return statements_.emplace(sql, name).first->second;
}

std::vector<PostgresLink::Result> PostgresLink::Pipeline(const std::string& statement,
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
