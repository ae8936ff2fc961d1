#include "fleet/roles/agent/job_cap.h"

namespace penrose::agent {

void JobCap::Apply(Draft& draft) {
  if (draft.active_ns == 0) return;
  if (draft.rank < max_reports_ && ++reports_by_job_[draft.job] <= max_reports_) return;
  draft.Withdraw(*layout_, "over its job's cap");
}

}  // namespace penrose::agent
