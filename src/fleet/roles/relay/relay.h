#pragma once

#include <atomic>

#include "common/net/peer_probe.h"
#include "common/net/server.h"

namespace penrose::relay {

struct Options {
  net::ServerOptions server;
  net::Peer aggregator;

  // From relay.toml; `location` is as for Settings::Load().
  static Options Load(const Path& location);
};

// An Oblivious HTTP relay (RFC 9458, section 6.2) for one gateway. It passes on a request's body
// and nothing else, over connections that all senders share. Serves until it is destroyed.
class Relay {
 public:
  Relay(const Options& options, const Log& log);

  const net::Address& address() const { return server_.address(); }

 private:
  net::Response Forward(const net::Request& request);

  Log log_;
  net::Client aggregator_;
  net::PeerProbe aggregator_probe_;
  std::atomic<bool> was_reachable_ = true;
  net::Server server_;
};

}  // namespace penrose::relay
