#include "fleet/roles/aggregator/releasing.h"

#include "common/base/parallel.h"
#include "fleet/privacy/release_plan.h"

namespace penrose::aggregator {
namespace {

using SumsBySubcohort = std::map<privacy::Subcohort, std::vector<const PartialSum*>>;

std::unique_ptr<schemes::Sum> Merged(const schemes::Scheme& scheme, const SumsBySubcohort& sums,
                                     std::span<const privacy::Subcohort> subcohorts,
                                     Bytes PartialSum::* part) {
  std::unique_ptr<schemes::Sum> total = scheme.NewSum();
  for (const privacy::Subcohort& subcohort : subcohorts) {
    for (const PartialSum* partial : sums.at(subcohort)) total->Merge(partial->*part);
  }
  return total;
}

}  // namespace

Releaser::Releaser(const protocol::Task& task, int64_t max_cohorts, Random& random,
                   std::function<bool()> is_stopping)
    : task_(&task),
      max_cohorts_(max_cohorts),
      random_(&random),
      is_stopping_(std::move(is_stopping)) {}

Releaser::Outcome Releaser::Draw(protocol::Period period, const PendingSums& pending) const {
  privacy::Counts counts{.unreleased = pending.unreleased};
  SumsBySubcohort sums;
  for (const PartialSum& partial : pending.sums) {
    counts.reports[partial.subcohort] += partial.reports;
    sums[partial.subcohort].push_back(&partial);
  }
  const privacy::ReleasePlan plan =
      privacy::PlanRelease(task_->parameters(), period, counts, *random_, max_cohorts_);
  Outcome outcome{.release = {period, std::vector<protocol::ReleasedSum>(plan.sums.size())},
                  .carried = {.unreleased = plan.left.unreleased},
                  .withheld_reports = plan.withheld_reports};
  for (const auto& [subcohort, sources] : plan.carried) {
    outcome.carried.sums.push_back(
        {.subcohort = subcohort,
         .reports = plan.left.reports.at(subcohort),
         .application =
             Merged(task_->application_scheme(), sums, sources, &PartialSum::application)->Save()});
  }

  const auto release = [&](const schemes::Scheme& scheme, const privacy::ReleasePlan::Part& planned,
                           Bytes PartialSum::* part) {
    const std::unique_ptr<schemes::Sum> total = Merged(scheme, sums, planned.subcohorts, part);
    if (task_->parameters().guarantee) total->AddNoise(planned.noise, *random_);
    return total->Release(*random_);
  };
  ParallelFor(plan.sums.size(), [&](size_t i) {
    if (is_stopping_ && is_stopping_()) Fail("the release of period {} was put off", period);
    const privacy::ReleasePlan::Sum& planned = plan.sums[i];
    protocol::ReleasedSum& released = outcome.release.sums[i] = {.cohort = planned.cohort,
                                                                 .reports = planned.reports,
                                                                 .level = planned.level,
                                                                 .stands_for = planned.stands_for};
    if (!planned.fleet.subcohorts.empty())
      released.profile = release(task_->scheme(), planned.fleet, &PartialSum::fleet);
    if (!planned.application.subcohorts.empty()) {
      released.application_part =
          release(task_->application_scheme(), planned.application, &PartialSum::application);
    }
  });
  return outcome;
}

}  // namespace penrose::aggregator
