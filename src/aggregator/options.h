#pragma once

#include "aggregator/storage.h"
#include "net/client.h"
#include "net/server_options.h"
#include "ohttp/encapsulation.h"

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
