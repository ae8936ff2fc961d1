#pragma once

#include <atomic>

#include "common/base/log.h"
#include "common/net/metrics.h"
#include "common/net/router.h"
#include "fleet/roles/issuer/issuer.h"
#include "fleet/roles/issuer/options.h"

namespace penrose::issuer {

// The issuer's routes and upkeep for one task; see serving::ServedTasks.
class TaskService {
 public:
  TaskService(const Options& options, const std::optional<serving::Handover>& handover,
              const Log& log, const Clock& clock, net::Metrics& metrics);

  Issuer& issuer() { return issuer_; }
  std::vector<net::Route> Routes();
  std::string WhyNotReady() const;
  void Maintain();
  void MeasureQuotas();

 private:
  std::optional<net::Response> RequireOwnTask(const net::Request& head) const;
  net::Response GetKey(const net::Request& request);
  net::Response PostTokenRequest(const net::Request& request);

  protocol::TaskId task_;
  bool is_oldest_;
  Path directory_;
  Issuer issuer_;
  net::Metrics* metrics_;
  std::atomic<bool> is_store_failing_ = false;
};

}  // namespace penrose::issuer
