#include "common/net/monitoring.h"

#include <openssl/crypto.h>

namespace penrose::net {
namespace {

constexpr Metric kReadyMetric = {"penrose_ready", "1 if /readyz answers 200, and else 0."};

Response Healthy() { return {.content_type = "text/plain", .body = "ok\n"}; }

std::optional<Response> RequireOperator(const std::string& token, const Request& head) {
  const std::string_view given = Credentials(head.authorization, "bearer");
  if (given.size() == token.size() && CRYPTO_memcmp(given.data(), token.data(), token.size()) == 0)
    return std::nullopt;
  return Unauthorized("this needs the server's metrics token as a bearer token");
}

}  // namespace

std::vector<Route> MonitoringRoutes(const ServerOptions& options, const Monitoring& monitoring,
                                    const std::function<void()>& refresh) {
  const auto alive = [](const Request&) { return Healthy(); };
  const auto ready = [obstacle = monitoring.obstacle](const Request&) {
    const std::string reason = obstacle ? obstacle() : "";
    return reason.empty() ? Healthy() : Unavailable(reason);
  };
  const auto figures = [monitoring, refresh, ready](const Request& request) {
    refresh();
    if (monitoring.refresh) monitoring.refresh();
    monitoring.metrics->Set(kReadyMetric, ready(request).ok() ? 1 : 0);
    return Response{.content_type = kMetricsMediaType, .body = monitoring.metrics->ToText()};
  };
  std::vector<Route> routes = {
      {.method = "GET", .path = "/healthz", .handle = alive, .is_instant = true},
      {.method = "GET", .path = "/readyz", .handle = ready}};
  // Exact counts of reports would undo the noise on the counts that the collector gets.
  if (options.metrics_token) {
    const SecretBytes token = ReadSecretKey(*options.metrics_token, kMetricsTokenBytes);
    routes.push_back({.method = "GET",
                      .path = "/metrics",
                      .guard = std::bind_front(RequireOperator, ToHex(token.view())),
                      .handle = figures});
  }
  return routes;
}

}  // namespace penrose::net
