#include "fleet/roles/aggregator/service.h"

namespace penrose::aggregator {

Service::Service(const Options& options, const Clock& clock, Random& random, const Log& log,
                 const std::function<bool()>& is_stopping)
    : directory_watch_(options, clock, metrics_, log),
      tasks_(options, "aggregator", log, clock, random, metrics_, is_stopping),
      server_(options.server, Routes(), log, {&metrics_, [this] { return tasks_.WhyNotReady(); }}) {
}

void Service::Maintain() {
  directory_watch_.Check();
  tasks_.ForEach(std::mem_fn(&TaskService::Maintain));
}

std::vector<net::Route> Service::Routes() {
  std::vector<net::Route> routes = tasks_.Routes();
  routes.push_back({.method = "POST",
                    .path = std::string(protocol::kGatewayPath),
                    .content_type = std::string(ohttp::kRequestMediaType),
                    .max_body_bytes = protocol::kMaxEncapsulatedBytes,
                    .handle_later = std::bind_front(&Service::HandleEncapsulated, this)});
  return routes;
}

// Each task has a gateway key of its own, which so chooses the task.
void Service::HandleEncapsulated(const net::Request& request, const net::Reply& reply) {
  std::string cause;
  for (TaskService& task : tasks_.all()) {
    try {
      task.HandleEncapsulated(request, reply);
      return;
    } catch (const ohttp::KeyError& error) {
      cause = error.what();
    }
  }
  reply(net::Ready(net::Problem(400, cause, ohttp::kKeyProblemType)));
}

}  // namespace penrose::aggregator
