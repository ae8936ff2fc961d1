#pragma once

#include "common/net/server.h"
#include "fleet/roles/helper/task_service.h"
#include "fleet/serving/served_tasks.h"

namespace penrose::helper {

// The helper on the network, for its task and any predecessors. It serves only the aggregator,
// until it is destroyed.
class Service {
 public:
  // `random` must be thread-safe. Shares that are being made are put off once `is_stopping`.
  Service(const Options& options, const Clock& clock, Random& random, const Log& log,
          const std::function<bool()>& is_stopping = {})
      : tasks_(options, "helper", log, clock, random, metrics_, is_stopping),
        server_(options.server, tasks_.Routes(), log,
                {&metrics_, [this] { return tasks_.WhyNotReady(); }}) {}

  const net::Address& address() const { return server_.address(); }
  // Call about once a second.
  void Maintain() { tasks_.ForEach(std::mem_fn(&TaskService::Maintain)); }

 private:
  net::Metrics metrics_;
  serving::ServedTasks<TaskService> tasks_;
  net::Server server_;
};

}  // namespace penrose::helper
