#pragma once

#include <memory>

#include "common/base/log.h"
#include "common/net/metrics.h"
#include "common/net/router.h"
#include "common/net/server_options.h"

namespace penrose::net {

// What a role adds to the routes /healthz, /readyz and /metrics, which every server has.
struct Monitoring {
  // Takes the server's own figures too, and must outlive it.
  Metrics* metrics = nullptr;
  // Why the role cannot do its work now, in words for anyone; empty if it can.
  std::function<std::string()> obstacle;
  // Brings the role's gauges up to date, before they are read. Like `obstacle` it is optional, and
  // may block for a few seconds.
  std::function<void()> refresh;
};

// HTTP/1.1 over TLS 1.3. It serves on threads of its own from construction to destruction, which
// takes no more connections and lets the requests under way finish. Waiting connections hold no
// thread. An answer of 401 to a request with credentials is a failed login, and is held back.
class Server {
 public:
  Server(const ServerOptions& options, std::vector<Route> routes, Log log,
         Monitoring monitoring = {});
  ~Server();

  // With the port that was really bound.
  const Address& address() const;

 private:
  class Implementation;
  std::unique_ptr<Implementation> implementation_;
};

}  // namespace penrose::net
