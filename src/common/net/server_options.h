#pragma once

#include <chrono>

#include "common/base/settings.h"
#include "common/net/address.h"

namespace penrose::net {

constexpr size_t kMetricsTokenBytes = 32;

struct ServerOptions {
  Address listen;
  Path certificate;
  Path private_key;
  // For each step: the handshake, a request's head, its body, the response.
  std::chrono::milliseconds timeout = std::chrono::seconds(30);
  // Further ones are closed at once.
  int64_t max_connections = 10'000;
  // Of requests that wait for their answer. Further ones are told to come back.
  int64_t max_pending = 1024;
  size_t handler_threads = 16;
  // The file with the bearer token of /metrics. Without one there is no such route.
  std::optional<Path> metrics_token;
  // Of each client, to the role's own routes; 0 for no limit.
  int64_t max_requests_per_minute = 0;

  // The keys that From() reads, and those of the role.
  static std::vector<std::string_view> KeysAnd(std::vector<std::string_view> own);
  static ServerOptions From(const Settings& settings);
  // For a server that every agent calls. It also reads the key `max_requests_per_minute`.
  static ServerOptions RateLimitedFrom(const Settings& settings);
};

}  // namespace penrose::net
