#include "fleet/roles/aggregator/releasing.h"

#include "common/base/parallel.h"
#include "fleet/privacy/release_plan.h"

namespace penrose::aggregator {
namespace {

using protocol::Part;
using SumsBySubcohort = std::map<privacy::Subcohort, std::vector<const PartialSum*>>;

std::unique_ptr<schemes::Sum> Merged(const protocol::Task& task, Part part,
                                     const SumsBySubcohort& sums,
                                     std::span<const privacy::Subcohort> subcohorts) {
  std::unique_ptr<schemes::Sum> total = task.scheme(part).NewSum();
  for (const privacy::Subcohort& subcohort : subcohorts) {
    for (const PartialSum* partial : sums.at(subcohort))
      total->Merge(part == Part::kFleet ? partial->fleet : partial->application);
  }
  return total;
}

// Sorted, so that the helper cannot tell the subcohorts apart.
std::vector<protocol::ReportKey> MembersOf(const Members& members,
                                           std::span<const privacy::Subcohort> subcohorts) {
  std::vector<protocol::ReportKey> all;
  for (const privacy::Subcohort& subcohort : subcohorts) {
    if (const auto found = members.find(subcohort); found != members.end())
      all.insert(all.end(), found->second.begin(), found->second.end());
  }
  std::ranges::sort(all);
  return all;
}

std::vector<protocol::Batch> BatchesOf(const privacy::ReleasePlan& plan, const Members& members) {
  std::vector<protocol::Batch> batches;
  for (const privacy::ReleasePlan::Sum& sum : plan.sums) {
    for (const Part part : {Part::kFleet, Part::kApplication}) {
      if (!sum[part].subcohorts.empty())
        batches.push_back({part, sum.level, MembersOf(members, sum[part].subcohorts)});
    }
  }
  return batches;
}

}  // namespace

Releaser::Releaser(const protocol::Task& task, int64_t max_cohorts, Random& random,
                   std::function<bool()> is_stopping)
    : task_(&task),
      max_cohorts_(max_cohorts),
      random_(&random),
      is_stopping_(std::move(is_stopping)) {}

Releaser::Outcome Releaser::Draw(protocol::Period period, const PendingSums& pending) const {
  const protocol::TaskParameters& parameters = task_->parameters();
  privacy::Counts counts{.unreleased = pending.unreleased};
  SumsBySubcohort sums;
  for (const PartialSum& partial : pending.sums) {
    counts.reports[partial.subcohort] += partial.reports;
    sums[partial.subcohort].push_back(&partial);
  }
  const privacy::ReleasePlan plan =
      privacy::PlanRelease(parameters, period, counts, *random_, max_cohorts_);
  Outcome outcome{.release = {period, std::vector<protocol::ReleasedSum>(plan.sums.size())},
                  .carried = {.unreleased = plan.left.unreleased},
                  .withheld_reports = plan.withheld_reports,
                  .share_request = {period, BatchesOf(plan, pending.members)}};
  for (const auto& [subcohort, sources] : plan.carried) {
    outcome.carried.sums.push_back(
        {.subcohort = subcohort,
         .reports = plan.left.reports.at(subcohort),
         .application = Merged(*task_, Part::kApplication, sums, sources)->Save()});
    outcome.carried.members[subcohort] = MembersOf(pending.members, sources);
  }

  ParallelFor(plan.sums.size(), [&](size_t i) {
    if (is_stopping_ && is_stopping_()) Fail("the release of period {} was put off", period);
    const privacy::ReleasePlan::Sum& planned = plan.sums[i];
    protocol::ReleasedSum& released = outcome.release.sums[i] = {.cohort = planned.cohort,
                                                                 .reports = planned.reports,
                                                                 .level = planned.level,
                                                                 .stands_for = planned.stands_for};
    for (const Part part : parameters.parts()) {
      if (planned[part].subcohorts.empty()) continue;
      const auto total = Merged(*task_, part, sums, planned[part].subcohorts);
      if (parameters.guarantee) total->AddNoise(planned[part].noise, *random_);
      released[part] = total->Release(*random_);
      released[part].resize(released[part].size() * parameters.scheme->parties());
    }
  });
  return outcome;
}

std::vector<std::string> AddHelperShares(std::span<const protocol::BatchShare> shares,
                                         protocol::Release& release) {
  std::vector<std::string> refusals;
  for (protocol::ReleasedSum& sum : std::exchange(release.sums, {})) {
    std::optional<std::string> refusal;
    for (const Part part : {Part::kFleet, Part::kApplication}) {
      if (sum[part].empty()) continue;
      if (shares.empty()) Fail("the helper's answer lacks a share");
      const std::span<uint8_t> half = std::span(sum[part]).last(sum[part].size() / 2);
      if (shares.front().sealed.empty()) {
        refusal = shares.front().refusal;
      } else {
        RequireSize(shares.front().sealed, half.size(), "a share of the helper's");
        std::ranges::copy(shares.front().sealed, half.begin());
      }
      shares = shares.subspan(1);
    }
    if (refusal) {
      refusals.push_back(*refusal);
    } else {
      release.sums.push_back(std::move(sum));
    }
  }
  return refusals;
}

}  // namespace penrose::aggregator
