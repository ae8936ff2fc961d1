#pragma once

#include "common/net/server.h"
#include "fleet/roles/issuer/issuer.h"
#include "fleet/roles/issuer/options.h"
#include "fleet/tokens/directory_watch.h"

namespace penrose::issuer {

// The issuer on the network. Serves until it is destroyed.
// It also serves any predecessor in the options, for which it makes a Service with a `successor`.
class Service {
 public:
  Service(const Options& options, const Clock& clock, const Log& log, Service* successor = nullptr);

  const net::Address& address() const { return server_->address(); }
  // Call about once a second.
  void Maintain();

 private:
  // Counters are of all the tasks that one server serves.
  net::Metrics& ServedMetrics() {  // NOLINT(misc-no-recursion): it ends at the newest task.
    return successor_ != nullptr ? successor_->ServedMetrics() : metrics_;
  }
  void MaintainOwn();
  std::vector<net::Route> Routes();
  std::string WhyNotReady() const;
  std::optional<net::Response> RequireOwnTask(const net::Request& head) const;
  void MeasureQuotas();
  net::Response GetKey(const net::Request& request);
  net::Response PostTokenRequest(const net::Request& request);

  protocol::TaskId task_;
  Service* successor_;
  Path directory_;
  Issuer issuer_;
  std::atomic<bool> is_store_failing_ = false;
  net::Metrics metrics_;
  tokens::DirectoryWatch directory_watch_;
  // It serves the task before, through this one's server.
  std::unique_ptr<Service> predecessor_;
  // Null if this is a predecessor.
  std::unique_ptr<net::Server> server_;
};

}  // namespace penrose::issuer
