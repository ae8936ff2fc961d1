#pragma once

#include <functional>

#include "fleet/roles/collector/store.h"

namespace penrose::collector {

// Where results come from, if not from a real fleet. Every output says so.
struct Provenance {
  // Whether the workloads were made up.
  bool synthetic = false;
  std::string note;
};

// The decrypted results of a task, to be pooled over any of their periods.
struct Archive {
  protocol::Task task;
  std::map<protocol::ApplicationId, std::string> names;
  // Those with results, ascending.
  std::vector<protocol::Period> periods;
  std::function<std::vector<CohortResult>(protocol::Period)> results_of;
  // As from Store::FormerNames().
  std::map<std::string, std::string> former_names;
  Provenance provenance;

  // `store` must outlive it.
  static Archive Of(const protocol::Task& task, Store& store, Provenance provenance = {});

  std::string NameOf(const protocol::ApplicationId& id) const;
};

// The fewest latest periods that are worth reading together; docs/designer/dashboard.md has the
// rule.
std::vector<protocol::Period> ReadablePeriods(const Archive& archive);

}  // namespace penrose::collector
