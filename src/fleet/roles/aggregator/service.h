#pragma once

#include "common/net/server.h"
#include "fleet/roles/aggregator/task_service.h"
#include "fleet/serving/directory_watch.h"
#include "fleet/serving/served_tasks.h"

namespace penrose::aggregator {

// The aggregator on the network, for its task and any predecessors: an Oblivious HTTP gateway for
// reports, and the collector's routes. Serves until it is destroyed.
class Service {
 public:
  // `random` must be thread-safe. A release that is being drawn is put off once `is_stopping`.
  Service(const Options& options, const Clock& clock, Random& random, const Log& log,
          const std::function<bool()>& is_stopping = {});

  const net::Address& address() const { return server_.address(); }
  // Call about once a second.
  void Maintain();
  // As Periods::CloseDue(), for a simulation that moves the clock and then waits for the release.
  bool CloseDue() { return tasks_.newest().CloseDue(); }

 private:
  std::vector<net::Route> Routes();
  void HandleEncapsulated(const net::Request& request, const net::Reply& reply);

  net::Metrics metrics_;
  serving::DirectoryWatch directory_watch_;
  serving::ServedTasks<TaskService> tasks_;
  net::Server server_;
};

}  // namespace penrose::aggregator
