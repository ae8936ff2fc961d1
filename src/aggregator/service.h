#pragma once

#include "aggregator/aggregator.h"
#include "net/server.h"
#include "ohttp/binary_http.h"
#include "ohttp/encapsulation.h"
#include "tokens/issuer_client.h"

namespace penrose::aggregator {

struct Options {
  net::ServerOptions server;
  protocol::Task task;
  Path database;
  ohttp::Gateway gateway;
  // The token itself stays with the collector.
  crypto::Digest collector_token_digest;
  Retention retention;
  // Both only for a task that needs tokens.
  std::optional<crypto::VerifyingKey> issuer_key;
  net::Peer issuer;

  // From aggregator.toml; `location` is as for Settings::Load().
  static Options Load(const Path& location);
};

// The aggregator on the network: an Oblivious HTTP gateway for reports, and the collector's routes.
// Serves until it is destroyed.
class Service {
 public:
  // `random` must be thread-safe.
  Service(const Options& options, const Clock& clock, Random& random, const Log& log);

  const net::Address& address() const { return server_.address(); }
  // Call about once a second. Also fetches token keys ahead of need, and fails if it cannot.
  void Maintain();

 private:
  std::vector<net::Route> Routes();
  net::Response HandleEncapsulated(const net::Request& request);
  net::Response HandleInner(ByteView message);
  net::Response Dispatch(const ohttp::BinaryRequest& request);
  std::optional<net::Response> RequireCollector(const net::Request& head) const;
  net::Response PutCatalog(const net::Request& request);
  net::Response GetRelease(const net::Request& request);

  ohttp::Gateway gateway_;
  crypto::Digest collector_token_digest_;
  Random* random_;
  Log log_;
  const Clock* clock_;
  std::unique_ptr<tokens::IssuerClient> issuer_;
  Aggregator aggregator_;
  net::Server server_;
};

}  // namespace penrose::aggregator
