#include "fleet/roles/aggregator/releasing.h"

#include "common/base/parallel.h"
#include "fleet/privacy/threshold.h"

namespace penrose::aggregator {

Releaser::Releaser(const protocol::Task& task, int64_t max_cohorts, Random& random,
                   std::function<bool()> is_stopping)
    : task_(&task),
      max_cohorts_(max_cohorts),
      random_(&random),
      is_stopping_(std::move(is_stopping)) {}

Releaser::Outcome Releaser::Draw(protocol::Period period, std::span<const PartialSum> sums) const {
  std::map<protocol::Cohort, int64_t> reports;
  std::map<protocol::Cohort, std::vector<ByteView>> saved;
  for (const PartialSum& partial : sums) {
    reports[partial.cohort] += partial.reports;
    saved[partial.cohort].emplace_back(partial.saved);
  }
  const privacy::ReleasePlan plan =
      privacy::ReleasePlanner(task_->parameters(), *random_).Plan(reports, max_cohorts_);
  Outcome outcome{{.period = period}, plan.withheld_reports};
  for (const auto& [cohort, planned] : plan.sums)
    outcome.release.sums.push_back({cohort, planned.reports});

  ParallelFor(plan.sums.size(), [&](size_t i) {
    if (is_stopping_ && is_stopping_()) Fail("the release of period {} was put off", period);
    protocol::ReleasedSum& released = outcome.release.sums[i];
    const privacy::ReleasePlan::Sum& planned = plan.sums.at(released.cohort);
    const std::unique_ptr<schemes::Sum> total = task_->scheme().NewSum();
    for (const protocol::Cohort& part : planned.parts) {
      for (const ByteView partial : saved.at(part)) total->Merge(partial);
    }
    if (task_->parameters().guarantee) total->AddNoise(planned.noise, *random_);
    released.profile = total->Release(*random_);
  });
  return outcome;
}

}  // namespace penrose::aggregator
