#pragma once

#include "issuer/issuer.h"
#include "net/server.h"

namespace penrose::issuer {

// The key is named here and read by the service alone, so that listing enrolments needs none.
struct Options {
  net::ServerOptions server;
  protocol::Task task;
  Path directory;
  Path signing_key;
  Path database;

  // From issuer.toml; `location` is as for Settings::Load().
  static Options Load(const Path& location);
};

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
