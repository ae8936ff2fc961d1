#include "common/net/server_options.h"

namespace penrose::net {

std::vector<std::string_view> ServerOptions::KeysAnd(std::vector<std::string_view> own) {
  own.insert(own.begin(), {"listen", "tls_certificate", "tls_key", "max_connections", "max_pending",
                           "metrics_token"});
  return own;
}

ServerOptions ServerOptions::From(const Settings& settings) {
  constexpr int64_t kMost = 1'000'000;
  ServerOptions options{.listen = Address::Parse(settings.Text("listen")),
                        .certificate = settings.File("tls_certificate"),
                        .private_key = settings.File("tls_key"),
                        .metrics_token = settings.OptionalFile("metrics_token")};
  options.max_connections =
      settings.OptionalInteger("max_connections", 1, kMost).value_or(options.max_connections);
  options.max_pending =
      settings.OptionalInteger("max_pending", 1, kMost).value_or(options.max_pending);
  return options;
}

ServerOptions ServerOptions::RateLimitedFrom(const Settings& settings) {
  // Lets 2,000 machines behind one address start at once: each fetches two keys and two tokens.
  constexpr int64_t kDefault = 12'000;
  ServerOptions options = From(settings);
  options.max_requests_per_minute =
      settings.OptionalInteger("max_requests_per_minute", 0, 1'000'000'000).value_or(kDefault);
  return options;
}

}  // namespace penrose::net
