#pragma once

#include <libpq-fe.h>

#include <map>

#include "common/db/connection.h"

namespace penrose::db {

// Carries statements to a PostgreSQL server through libpq, and never waits on it for ever. Its
// errors quote neither the URL nor a row. Not thread-safe.
class PostgresLink {
 public:
  // Longer than the server waits for a lock.
  static constexpr int64_t kUsualPatienceNs = 15 * kSecondNs;

  // Does not connect yet.
  explicit PostgresLink(std::string url);

  // Nothing else connects, so the calls below fail once the connection is lost.
  void ConnectIfLost();
  // For how long the server may be silent.
  void set_patience_ns(int64_t patience_ns) { patience_ns_ = patience_ns; }

  // As Connection::RunEach(), for at least one set.
  int64_t RunEach(std::string_view sql, std::span<const Values> sets,
                  const Connection::Visit& visit);
  // Runs statements without parameters. Returns the last one's command tag, such as "COMMIT".
  std::string Script(const std::string& sql);
  void RunOrDisconnect(const char* sql) noexcept;

 private:
  using Result = std::unique_ptr<PGresult, decltype(&PQclear)>;

  bool IsConnected();
  [[noreturn]] void Disconnect();
  void Require(const Result& result);
  Result NextResult();
  Result Outcome(int was_sent);
  const std::string& Prepare(std::string_view sql, const Values& example);
  std::vector<Result> Pipeline(const std::string& statement, std::span<const Values> sets);

  const std::string url_;
  std::unique_ptr<PGconn, decltype(&PQfinish)> server_{nullptr, PQfinish};
  std::map<std::string, std::string, std::less<>> statements_;
  int64_t patience_ns_ = kUsualPatienceNs;
};

}  // namespace penrose::db
