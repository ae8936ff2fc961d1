#pragma once

#include <future>

#include "common/net/peer_probe.h"
#include "common/net/router.h"
#include "fleet/roles/aggregator/aggregator.h"
#include "fleet/roles/aggregator/options.h"
#include "fleet/tokens/issuer_client.h"

namespace penrose::aggregator {

// The aggregator's gateway, routes and upkeep for one task; see serving::ServedTasks.
class TaskService {
 public:
  TaskService(const Options& options, std::optional<serving::Handover> handover, const Log& log,
              const Clock& clock, Random& random, net::Metrics& metrics,
              const std::function<bool()>& is_stopping);

  // Takes an Oblivious HTTP request. Fails with an ohttp::KeyError if it is for another key.
  void HandleEncapsulated(const net::Request& request, const net::Reply& reply);
  // The collector's.
  std::vector<net::Route> Routes();
  std::string WhyNotReady() const;
  // Has periods closed in the background, erases, and fetches token keys ahead of need. Fails if
  // one of those has.
  void Maintain();
  bool CloseDue() { return periods_.CloseDue(); }

 private:
  std::shared_future<bool> Closing();
  void HandleInner(ByteView message, const std::function<void(net::Response)>& answer);
  net::Response GetDirectory() const;
  net::Response PutCatalog(const net::Request& request);
  net::Response GetRelease(const net::Request& request);

  const protocol::Task task_;
  // None for the newest task.
  std::optional<serving::Handover> handover_;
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
  net::Metrics* metrics_;
  Periods periods_;
  Aggregator aggregator_;
  std::mutex closing_mutex_;
  std::shared_future<bool> closing_;
  // The call of CloseDue() whose outcome Maintain() has yet to check.
  std::shared_future<bool> awaited_;
};

}  // namespace penrose::aggregator
