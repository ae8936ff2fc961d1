#pragma once

#include <chrono>
#include <memory>

#include "base/log.h"
#include "base/settings.h"
#include "net/address.h"
#include "net/router.h"

namespace penrose::net {

struct ServerOptions {
  Address listen;
  Path certificate;
  Path private_key;
  // For each step: the handshake, a request's head, its body, the response.
  std::chrono::milliseconds timeout = std::chrono::seconds(30);

  // From the keys `listen`, `tls_certificate` and `tls_key`.
  static ServerOptions From(const Settings& settings);
};

// HTTP/1.1 over TLS 1.3. It serves on threads of its own from construction to destruction, which
// waits for handlers that are running. Waiting connections hold no thread.
class Server {
 public:
  Server(const ServerOptions& options, std::vector<Route> routes, Log log);
  ~Server();

  // With the port that was really bound.
  const Address& address() const;

 private:
  class Implementation;
  std::unique_ptr<Implementation> implementation_;
};

}  // namespace penrose::net
