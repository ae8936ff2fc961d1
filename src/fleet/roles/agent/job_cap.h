#pragma once

#include <map>

#include "fleet/roles/agent/draft.h"

namespace penrose::agent {

// Limits how many of one period's reports describe one job. Machines do not talk to each other, so
// across them it goes by the ranks that the job's launcher gave out.
class JobCap {
 public:
  JobCap(int64_t max_reports, const profile::Layout& layout)
      : max_reports_(max_reports), layout_(&layout) {}

  // Withdraws the draft if its rank is not below the cap, or its job has had that many drafts.
  void Apply(Draft& draft);

 private:
  int64_t max_reports_;
  const profile::Layout* layout_;
  std::map<uint64_t, int64_t> reports_by_job_;
};

}  // namespace penrose::agent
