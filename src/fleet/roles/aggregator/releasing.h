#pragma once

#include "fleet/protocol/release.h"
#include "fleet/roles/aggregator/store.h"

namespace penrose::aggregator {

// Turns a sealed period's sums into its release. With noise, that can take minutes for thousands
// of cohorts.
class Releaser {
 public:
  struct Outcome {
    protocol::Release release;
    PendingSums carried;
    int64_t withheld_reports = 0;
    // For a task with a helper. The second half of each released part is then left for its share.
    protocol::ShareRequest share_request;
  };

  // `task` must outlive it, and `random` be thread-safe. Draw() gives up, and fails, once
  // `is_stopping` says so.
  Releaser(const protocol::Task& task, int64_t max_cohorts, Random& random,
           std::function<bool()> is_stopping);

  // Each call draws new noise, so only one outcome for a period may ever be shown.
  Outcome Draw(protocol::Period period, const PendingSums& pending) const;

 private:
  const protocol::Task* task_;
  int64_t max_cohorts_;
  Random* random_;
  std::function<bool()> is_stopping_;
};

// Puts the helper's answer to a Releaser's request into its release. A sum of which the helper has
// refused a part is taken out. Returns the reason for each of those.
std::vector<std::string> AddHelperShares(std::span<const protocol::BatchShare> shares,
                                         protocol::Release& release);

}  // namespace penrose::aggregator
