#pragma once

#include "common/db/sqlite.h"
#include "fleet/roles/agent/reporter.h"

namespace penrose::agent {

// One token for each GPU and period, kept across restarts. A request is stored before it is sent,
// so an answer that is lost takes nothing from the quota. Not thread-safe.
class TokenStore {
 public:
  TokenStore(const Path& file, const protocol::Task& task, Reporter& reporter);

  // Fetches the token on the first call, and returns the same one after. Empty under open
  // admission.
  std::optional<protocol::HeldToken> TokenFor(const std::string& gpu_uuid, protocol::Period period);
  void EraseBefore(protocol::Period period);
  void EraseOtherTasks();

 private:
  db::Sqlite database_;
  protocol::TaskId task_;
  bool needs_tokens_;
  Reporter* reporter_;
};

}  // namespace penrose::agent
