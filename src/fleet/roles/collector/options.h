#pragma once

#include "common/net/client.h"
#include "common/net/server.h"
#include "fleet/roles/collector/archive.h"
#include "fleet/serving/predecessor.h"

namespace penrose::collector {

constexpr size_t kPasswordBytes = 16;

// Secrets are named here and read where they are needed, so an export touches none of them.
struct Options {
  net::ServerOptions server;
  protocol::Task task;
  Path database;
  Path private_key;
  Path password;
  net::Peer aggregator;
  Path aggregator_token;
  int64_t poll_seconds;
  // For how long results are kept after their period closes; for ever if empty.
  std::optional<int64_t> result_days;
  Provenance provenance;
  // The folder of Readers.
  Path readers;
  // Null unless a rotation is under way.
  std::shared_ptr<const serving::Predecessor<Options>> predecessor;

  // From collector.toml; `location` is as for Settings::Load().
  static Options Load(const Path& location);
};

}  // namespace penrose::collector
