#pragma once

#include "common/net/server.h"

namespace penrose::net {

// /healthz, /readyz and, with a token, /metrics. `refresh` is called before the metrics are read.
std::vector<Route> MonitoringRoutes(const ServerOptions& options, const Monitoring& monitoring,
                                    const std::function<void()>& refresh);

}  // namespace penrose::net
