#include "fleet/roles/issuer/service.h"

namespace penrose::issuer {

Service::Service(const Options& options, const Clock& clock, const Log& log)
    : directory_watch_(options, clock, metrics_, log),
      tasks_(options, "issuer", log, clock, metrics_) {
  for (TaskService& task : tasks_.all()) {
    if (&task != &tasks_.newest()) tasks_.newest().issuer().Succeed(task.issuer());
  }
  server_ = std::make_unique<net::Server>(
      options.server, tasks_.Routes(), log,
      net::Monitoring{&metrics_, [this] { return tasks_.WhyNotReady(); },
                      [this] { tasks_.newest().MeasureQuotas(); }});
}

void Service::Maintain() {
  directory_watch_.Check();
  tasks_.ForEach(std::mem_fn(&TaskService::Maintain));
}

}  // namespace penrose::issuer
