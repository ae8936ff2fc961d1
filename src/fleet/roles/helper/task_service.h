#pragma once

#include "common/net/router.h"
#include "fleet/roles/helper/helper.h"
#include "fleet/roles/helper/options.h"
#include "fleet/tokens/issuer_client.h"

namespace penrose::helper {

// The helper's routes and upkeep for one task; see serving::ServedTasks.
class TaskService {
 public:
  TaskService(const Options& options, const std::optional<serving::Handover>& handover,
              const Log& log, const Clock& clock, Random& random, net::Metrics& metrics,
              const std::function<bool()>& is_stopping);

  std::vector<net::Route> Routes();
  std::string WhyNotReady() const;
  // Erases, and fetches token keys ahead of need. Fails if either has.
  void Maintain();

 private:
  net::Response Answer(const std::function<Bytes()>& work);
  net::Response Verify(const net::Request& request);
  net::Response Share(const net::Request& request);

  const protocol::Task task_;
  bool is_newest_;
  tokens::BearerGuard aggregator_only_;
  Log log_;
  std::unique_ptr<tokens::IssuerClient> issuer_;
  std::atomic<bool> is_store_failing_ = false;
  std::atomic<bool> has_request_failed_ = false;
  net::Metrics* metrics_;
  Helper helper_;
};

}  // namespace penrose::helper
