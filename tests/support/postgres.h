#pragma once

#include <sys/wait.h>

#include <thread>

#include "common/base/process.h"
#include "common/db/connect.h"
#include "support/fixtures.h"

namespace penrose::test {

// A private PostgreSQL server, whose clock stands at what it was last set to.
class Postgres {
 public:
  Postgres() : pid_(Start({{SourceFolder() / "tests/support/postgres.sh", folder_.path()}})) {
    static constexpr auto kClock = std::to_array<std::string_view>({R"sql(
      CREATE TABLE clock AS SELECT 0::bigint AS seconds;
      CREATE FUNCTION clock_timestamp() RETURNS timestamptz LANGUAGE sql
        AS 'SELECT to_timestamp(seconds) FROM public.clock')sql"});
    while (!own_) {
      try {
        own_ = db::Connect(LocationOf("public"), {{"test", 1}, kClock});
      } catch (const Error&) {
        if (waitpid(pid_, nullptr, WNOHANG) != 0) Fail("PostgreSQL does not start");
        std::this_thread::sleep_for(std::chrono::milliseconds(50));
      }
    }
  }
  Postgres(const Postgres&) = delete;
  Postgres& operator=(const Postgres&) = delete;
  ~Postgres() {
    own_.reset();
    kill(pid_, SIGINT);
    waitpid(pid_, nullptr, 0);
  }

  // Started on first use, by the main thread.
  static Postgres& Shared() {
    static Postgres server;
    return server;
  }

  db::Database& own() { return *own_; }
  void SetClock(UnixSeconds now) { own_->Execute("UPDATE clock SET seconds = ?1", now); }

  db::Location NewSchema() {
    const std::string name = fmt::format("schema{}", ++schemas_);
    own_->Execute("CREATE SCHEMA " + name);
    return LocationOf(name);
  }

 private:
  // With pg_catalog last, the function above hides the server's own.
  db::Location LocationOf(std::string_view schema) const {
    return db::Location(fmt::format(
        "postgresql://penrose@/postgres?host={}&options=-csearch_path%3D{},public,pg_catalog",
        folder_.path().string(), schema));
  }

  TemporaryFolder folder_;
  pid_t pid_;
  std::unique_ptr<db::Database> own_;
  int schemas_ = 0;
};

}  // namespace penrose::test
