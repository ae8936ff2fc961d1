#pragma once

#include "common/net/client.h"
#include "common/net/server_options.h"
#include "fleet/ohttp/encapsulation.h"
#include "fleet/roles/aggregator/storage.h"

namespace penrose::aggregator {

struct Options {
  net::ServerOptions server;
  protocol::Task task;
  Storage storage;
  ohttp::Gateway gateway;
  // The token itself stays with the collector.
  crypto::Digest collector_token_digest;
  // Both only for a task that needs tokens.
  std::optional<crypto::VerifyingKey> issuer_key;
  net::Peer issuer;

  // From aggregator.toml; `location` is as for Settings::Load().
  static Options Load(const Path& location);
};

}  // namespace penrose::aggregator
