#pragma once

#include <future>

#include "common/net/peer_probe.h"
#include "common/net/server.h"
#include "fleet/roles/aggregator/aggregator.h"
#include "fleet/roles/aggregator/options.h"
#include "fleet/tokens/directory_watch.h"
#include "fleet/tokens/issuer_client.h"

namespace penrose::aggregator {

// The aggregator on the network: an Oblivious HTTP gateway for reports, and the collector's routes.
// Serves until it is destroyed.
// It also serves any predecessor in the options, for which it makes a Service with a `successor`.
class Service {
 public:
  // `random` must be thread-safe. A release that is being drawn is put off once `is_stopping`.
  Service(const Options& options, const Clock& clock, Random& random, const Log& log,
          const std::function<bool()>& is_stopping = {}, Service* successor = nullptr);

  const net::Address& address() const { return server_->address(); }
  // Call about once a second. Has periods closed in the background, erases, and fetches token keys
  // ahead of need. Fails if one of those has.
  void Maintain();
  // As Periods::CloseDue(), for a simulation that moves the clock and then waits for the release.
  bool CloseDue() { return periods_.CloseDue(); }

 private:
  // Counters are of all the tasks that one server serves.
  net::Metrics& ServedMetrics() {  // NOLINT(misc-no-recursion): it ends at the newest task.
    return successor_ != nullptr ? successor_->ServedMetrics() : metrics_;
  }
  void MaintainOwn();
  std::vector<net::Route> Routes();
  std::string WhyNotReady() const;
  std::shared_future<bool> Closing();
  void HandleEncapsulated(const net::Request& request, const net::Reply& reply);
  void HandleInner(ByteView message, const std::function<void(net::Response)>& answer);
  net::Response GetDirectory() const;
  net::Response PutCatalog(const net::Request& request);
  net::Response GetRelease(const net::Request& request);

  const protocol::Task task_;
  Service* successor_;
  // The signed text that leads from this task to the successor's; empty without one.
  std::string succession_;
  Path directory_;
  tokens::BearerGuard collector_only_;
  ohttp::Gateway gateway_;
  Random* random_;
  std::function<bool()> is_stopping_;
  std::unique_ptr<tokens::IssuerClient> issuer_;
  std::unique_ptr<HelperClient> helper_;
  std::unique_ptr<net::PeerProbe> helper_probe_;
  std::atomic<bool> has_reached_helper_ = false;
  std::atomic<bool> is_store_failing_ = false;
  net::Metrics metrics_;
  tokens::DirectoryWatch directory_watch_;
  Periods periods_;
  Aggregator aggregator_;
  std::mutex closing_mutex_;
  std::shared_future<bool> closing_;
  // The call of CloseDue() whose outcome Maintain() has yet to check.
  std::shared_future<bool> awaited_;
  // It serves the task before, through this one's server.
  std::unique_ptr<Service> predecessor_;
  // Null if this is a predecessor.
  std::unique_ptr<net::Server> server_;
};

}  // namespace penrose::aggregator
