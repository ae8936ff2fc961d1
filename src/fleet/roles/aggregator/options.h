#pragma once

#include "common/net/client.h"
#include "common/net/server_options.h"
#include "fleet/ohttp/encapsulation.h"
#include "fleet/roles/aggregator/storage.h"
#include "fleet/serving/predecessor.h"
#include "fleet/tokens/bearer_guard.h"

namespace penrose::aggregator {

struct Options {
  net::ServerOptions server;
  protocol::Task task;
  Storage storage;
  ohttp::Gateway gateway;
  tokens::BearerGuard collector_only;
  // Both only for a task that needs tokens.
  std::optional<crypto::VerifyingKey> issuer_key;
  net::Peer issuer;
  // Both only for a task with a helper.
  net::Peer helper;
  Path helper_token;
  Path directory;
  // Null unless a rotation is under way.
  std::shared_ptr<const serving::Predecessor<Options>> predecessor;

  // From aggregator.toml; `location` is as for Settings::Load().
  static Options Load(const Path& location);
};

}  // namespace penrose::aggregator
