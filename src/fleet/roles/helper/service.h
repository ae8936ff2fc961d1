#pragma once

#include "common/net/server.h"
#include "fleet/roles/helper/helper.h"
#include "fleet/roles/helper/options.h"
#include "fleet/tokens/issuer_client.h"

namespace penrose::helper {

// The helper on the network. It serves only the aggregator, until it is destroyed.
class Service {
 public:
  // `random` must be thread-safe. Shares that are being made are put off once `is_stopping`.
  Service(const Options& options, const Clock& clock, Random& random, const Log& log,
          const std::function<bool()>& is_stopping = {});

  const net::Address& address() const { return server_.address(); }
  // Call about once a second. Erases, and fetches token keys ahead of need. Fails if either has.
  void Maintain();

 private:
  std::vector<net::Route> Routes(const tokens::BearerGuard& aggregator_only);
  std::string WhyNotReady() const;
  net::Response Answer(const std::function<Bytes()>& work);
  net::Response Verify(const net::Request& request);
  net::Response Share(const net::Request& request);

  const protocol::Task task_;
  Log log_;
  std::unique_ptr<tokens::IssuerClient> issuer_;
  std::atomic<bool> is_store_failing_ = false;
  std::atomic<bool> has_request_failed_ = false;
  net::Metrics metrics_;
  Helper helper_;
  net::Server server_;
};

}  // namespace penrose::helper
