#pragma once

#include "common/net/server.h"
#include "fleet/roles/issuer/issuer.h"
#include "fleet/roles/issuer/options.h"
#include "fleet/tokens/directory_watch.h"

namespace penrose::issuer {

// The issuer on the network. Serves until it is destroyed.
class Service {
 public:
  Service(const Options& options, const Clock& clock, const Log& log);

  const net::Address& address() const { return server_.address(); }
  // Call about once a second.
  void Maintain();

 private:
  std::vector<net::Route> Routes();
  std::string WhyNotReady() const;
  void MeasureQuotas();
  net::Response GetKey(const net::Request& request);
  net::Response PostTokenRequest(const net::Request& request);

  Path directory_;
  Issuer issuer_;
  std::atomic<bool> is_store_failing_ = false;
  net::Metrics metrics_;
  tokens::DirectoryWatch directory_watch_;
  net::Server server_;
};

}  // namespace penrose::issuer
