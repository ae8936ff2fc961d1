#include "fleet/roles/relay/relay.h"

#include "fleet/ohttp/encapsulation.h"
#include "fleet/protocol/routes.h"

namespace penrose::relay {

Options Options::Load(const Path& location) {
  const Settings settings =
      Settings::Load(location, "relay",
                     net::ServerOptions::KeysAnd(
                         {"aggregator_url", "aggregator_certificate", "max_requests_per_minute"}));
  Options options{net::ServerOptions::RateLimitedFrom(settings),
                  net::Peer::From(settings, "aggregator")};
  // Each request waits for the aggregator's commit, so many are let through at once to share one.
  options.server.handler_threads = 128;
  return options;
}

Relay::Relay(const Options& options, const Log& log)
    : log_(log),
      aggregator_(options.aggregator, protocol::kMaxEncapsulatedBytes),
      aggregator_probe_("aggregator", options.aggregator, log),
      server_(options.server,
              {{.method = "POST",
                .path = std::string(protocol::kRelayPath),
                .content_type = std::string(ohttp::kRequestMediaType),
                .max_body_bytes = protocol::kMaxEncapsulatedBytes,
                .handle = std::bind_front(&Relay::Forward, this)}},
              log, {.obstacle = [this] { return aggregator_probe_.Obstacle(); }}) {}

// Only changes are logged: a line per request would record when each one came.
net::Response Relay::Forward(const net::Request& request) {
  try {
    net::Response response =
        aggregator_.Send({.method = "POST",
                          .path = std::string(protocol::kGatewayPath),
                          .content_type = std::string(ohttp::kRequestMediaType),
                          .body = request.body});
    if (!was_reachable_.exchange(true)) log_.Info("the aggregator answers again");
    return response;
  } catch (const Error& error) {
    if (was_reachable_.exchange(false)) log_.Warn(error.what());
    return net::Unavailable("the relay cannot reach the aggregator; the relay's log has the cause",
                            502);
  }
}

}  // namespace penrose::relay
