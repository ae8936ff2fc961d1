#pragma once

#include "common/net/server.h"
#include "fleet/roles/issuer/issuer.h"
#include "fleet/roles/issuer/options.h"

namespace penrose::issuer {

// The issuer on the network. Serves until it is destroyed.
class Service {
 public:
  Service(const Options& options, const Clock& clock, const Log& log);

  const net::Address& address() const { return server_.address(); }
  // Call about once a second.
  void Maintain() { issuer_.Maintain(); }

 private:
  std::vector<net::Route> Routes();
  net::Response GetKey(const net::Request& request);
  net::Response PostTokenRequest(const net::Request& request);

  Path directory_;
  Issuer issuer_;
  net::Server server_;
};

}  // namespace penrose::issuer
