#pragma once

#include "common/net/server.h"
#include "fleet/roles/issuer/task_service.h"
#include "fleet/serving/directory_watch.h"
#include "fleet/serving/served_tasks.h"

namespace penrose::issuer {

// The issuer on the network, for its task and any predecessors. Serves until it is destroyed.
class Service {
 public:
  Service(const Options& options, const Clock& clock, const Log& log);

  const net::Address& address() const { return server_->address(); }
  // Call about once a second.
  void Maintain();

 private:
  net::Metrics metrics_;
  serving::DirectoryWatch directory_watch_;
  serving::ServedTasks<TaskService> tasks_;
  std::unique_ptr<net::Server> server_;
};

}  // namespace penrose::issuer
