#pragma once

#include <list>
#include <map>

#include "common/base/log.h"
#include "common/net/router.h"
#include "fleet/serving/predecessor.h"

namespace penrose::serving {

// The tasks that one server serves, the newest first: its own, and during a rotation those before.
// Each has a `TaskService`, which is made from its options, its Handover (none for the newest), its
// log, the clock, and then `shared`.
template <typename TaskService>
class ServedTasks {
 public:
  template <typename Options, typename... Shared>
  ServedTasks(const Options& options, std::string_view role, const Log& log, const Clock& clock,
              Shared&... shared)
      : clock_(&clock) {
    tasks_.emplace_back(options, std::nullopt, log, clock, shared...);
    for (auto before = options.predecessor; before; before = before->options.predecessor) {
      const protocol::Task& task = before->options.task;
      const Log own(fmt::format("{} of task {}", role, protocol::ShortId(task.id())));
      tasks_.emplace_back(before->options, before->handover, own, clock, shared...);
      last_reports_[&tasks_.back()] = before->handover.time + task.parameters().period_seconds;
    }
  }

  TaskService& newest() { return tasks_.front(); }
  std::list<TaskService>& all() { return tasks_; }

  // Does `work` with each, the oldest first. One's failure holds up no other. Then it fails as the
  // newest that did.
  template <typename Work>
  void ForEach(const Work& work) {
    std::optional<Error> failure;
    for (auto task = std::prev(tasks_.end()); task != tasks_.begin(); --task) {
      try {
        work(*task);
      } catch (const Error& error) {
        failure = error;
      }
    }
    work(newest());
    if (failure) Fail("the predecessor: {}", failure->what());
  }

  // Tasks share paths. The first route whose guard admits a request takes it.
  std::vector<net::Route> Routes() {
    std::vector<net::Route> routes;
    for (TaskService& task : tasks_) std::ranges::move(task.Routes(), std::back_inserter(routes));
    return routes;
  }

  // Empty if all are ready that agents have not left. Another server may have retired the others.
  std::string WhyNotReady() const {
    for (const TaskService& task : tasks_) {
      const auto end = last_reports_.find(&task);
      if (end != last_reports_.end() && clock_->Now() >= end->second) continue;
      if (std::string obstacle = task.WhyNotReady(); !obstacle.empty()) return obstacle;
    }
    return "";
  }

 private:
  const Clock* clock_;
  // A list, since routes and threads point at them.
  std::list<TaskService> tasks_;
  // For each predecessor, when the agents that follow have sent it their last reports.
  std::map<const TaskService*, UnixSeconds> last_reports_;
};

}  // namespace penrose::serving
