#pragma once

#include <libpq-fe.h>

#include <map>

#include "common/db/database.h"

namespace penrose::db {

// Sends statements to a PostgreSQL server through libpq, with a time-out on every wait. Its
// errors quote neither the URL nor a row. Not thread-safe.
class PostgresClient {
 public:
  // Longer than the server waits for a lock.
  static constexpr int64_t kUsualTimeoutNs = 15 * kSecondNs;

  // Does not connect yet.
  explicit PostgresClient(std::string url);

  // Nothing else connects, so the calls below fail once the connection is lost.
  void ConnectIfLost();
  // For how long the server may be silent.
  void set_timeout_ns(int64_t timeout_ns) { timeout_ns_ = timeout_ns; }

  Rows Run(std::string_view sql, const Values& values);
  // As Database::RunEach(), for at least one set.
  int64_t RunEach(std::string_view sql, std::span<const Values> sets, const Database::Visit& visit);
  // Runs statements without parameters. Returns the last one's command tag, such as "COMMIT".
  std::string Script(const std::string& sql);
  void RunOrDisconnect(const char* sql) noexcept;

 private:
  class Cursor;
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
  int64_t timeout_ns_ = kUsualTimeoutNs;
};

}  // namespace penrose::db
