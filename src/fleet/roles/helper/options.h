#pragma once

#include "common/net/client.h"
#include "common/net/server_options.h"
#include "fleet/serving/predecessor.h"
#include "fleet/storage/database.h"
#include "fleet/tokens/bearer_guard.h"

namespace penrose::helper {

struct Options {
  net::ServerOptions server;
  protocol::Task task;
  storage::Place storage;
  crypto::HpkeKeyPair key;
  tokens::BearerGuard aggregator_only;
  // Both only for a task that needs tokens.
  std::optional<crypto::VerifyingKey> issuer_key;
  net::Peer issuer;
  // Null unless a rotation is under way.
  std::shared_ptr<const serving::Predecessor<Options>> predecessor;

  // From helper.toml; `location` is as for Settings::Load().
  static Options Load(const Path& location);
};

}  // namespace penrose::helper
