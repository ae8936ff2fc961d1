#pragma once

#include "common/net/server.h"
#include "fleet/roles/helper/helper.h"
#include "fleet/roles/helper/options.h"
#include "fleet/tokens/issuer_client.h"

namespace penrose::helper {

// The helper on the network. It serves only the aggregator, until it is destroyed.
// It also serves any predecessor in the options, for which it makes a Service with a `successor`.
class Service {
 public:
  // `random` must be thread-safe. Shares that are being made are put off once `is_stopping`.
  Service(const Options& options, const Clock& clock, Random& random, const Log& log,
          const std::function<bool()>& is_stopping = {}, Service* successor = nullptr);

  const net::Address& address() const { return server_->address(); }
  // Call about once a second. Erases, and fetches token keys ahead of need. Fails if either has.
  void Maintain();

 private:
  // Counters are of all the tasks that one server serves.
  net::Metrics& ServedMetrics() {  // NOLINT(misc-no-recursion): it ends at the newest task.
    return successor_ != nullptr ? successor_->ServedMetrics() : metrics_;
  }
  void MaintainOwn();
  std::vector<net::Route> Routes();
  std::string WhyNotReady() const;
  net::Response Answer(const std::function<Bytes()>& work);
  net::Response Verify(const net::Request& request);
  net::Response Share(const net::Request& request);

  const protocol::Task task_;
  Service* successor_;
  tokens::BearerGuard aggregator_only_;
  Log log_;
  std::unique_ptr<tokens::IssuerClient> issuer_;
  std::atomic<bool> is_store_failing_ = false;
  std::atomic<bool> has_request_failed_ = false;
  net::Metrics metrics_;
  Helper helper_;
  // It serves the task before, through this one's server.
  std::unique_ptr<Service> predecessor_;
  // Null if this is a predecessor.
  std::unique_ptr<net::Server> server_;
};

}  // namespace penrose::helper
