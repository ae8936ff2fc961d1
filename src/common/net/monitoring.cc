#include "common/net/monitoring.h"

#include <openssl/crypto.h>

namespace penrose::net {
namespace {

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
  const auto figures = [metrics = monitoring.metrics, refresh](const Request&) {
    refresh();
    return Response{.content_type = kMetricsMediaType, .body = metrics->ToText()};
  };
  std::vector<Route> routes = {{.method = "GET", .path = "/healthz", .handle = alive},
                               {.method = "GET", .path = "/readyz", .handle = ready}};
  // Exact counts of reports would undo the noise on the counts that the collector gets.
  if (options.metrics_token) {
    const SecretBytes token = ReadSecretKey(*options.metrics_token, kMetricsTokenBytes);
    routes.push_back({.method = "GET",
                      .path = "/metrics",
                      .guard = std::bind_front(RequireOperator, ToHex(token.view())),
                      .handle = figures});
  }
  for (Route& route : routes) route.is_instant = true;
  return routes;
}

}  // namespace penrose::net
