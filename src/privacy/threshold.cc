#include "privacy/threshold.h"

namespace penrose::privacy {

using protocol::Cohort;

Cohort CohortOf(const protocol::ApplicationId& application, profile::GpuModel gpu) {
  return {application, application == protocol::kOtherApplication ? profile::GpuModel::Any() : gpu};
}

ReleasePlan PlanRelease(const std::map<Cohort, int64_t>& reports_by_cohort, int64_t min_cohort) {
  const Cohort other = CohortOf(protocol::kOtherApplication, {});
  ReleasePlan plan;
  for (const auto& [cohort, reports] : reports_by_cohort) {
    ReleasePlan::Sum& sum = plan.sums[reports >= min_cohort ? cohort : other];
    sum.parts.push_back(cohort);
    sum.reports += reports;
  }
  const auto pooled = plan.sums.find(other);
  if (pooled != plan.sums.end() && pooled->second.reports < min_cohort) {
    plan.withheld_reports = pooled->second.reports;
    plan.sums.erase(pooled);
  }
  return plan;
}

}  // namespace penrose::privacy
