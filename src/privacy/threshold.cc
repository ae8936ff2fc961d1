#include "privacy/threshold.h"

namespace penrose::privacy {

using protocol::Cohort;

namespace {

Cohort PoolOf(const Cohort& small) {
  const bool has_no_kernels = small.application == protocol::kIdleApplication ||
                              small.application == protocol::kUntracedApplication;
  return {has_no_kernels ? small.application : protocol::kOtherApplication,
          profile::GpuModel::Any()};
}

}  // namespace

Cohort CohortOf(const protocol::ApplicationId& application, profile::GpuModel gpu) {
  return {application, application == protocol::kOtherApplication ? profile::GpuModel::Any() : gpu};
}

ReleasePlan PlanRelease(const std::map<Cohort, int64_t>& reports_by_cohort, int64_t min_cohort) {
  ReleasePlan plan;
  for (const auto& [cohort, reports] : reports_by_cohort) {
    ReleasePlan::Sum& sum = plan.sums[reports >= min_cohort ? cohort : PoolOf(cohort)];
    sum.parts.push_back(cohort);
    sum.reports += reports;
  }
  std::erase_if(plan.sums, [&](const auto& entry) {
    const bool is_small = entry.second.reports < min_cohort;
    if (is_small) plan.withheld_reports += entry.second.reports;
    return is_small;
  });
  return plan;
}

}  // namespace penrose::privacy
