#include "fleet/privacy/threshold.h"

namespace penrose::privacy {

using protocol::Cohort;

Cohort PoolOf(const Cohort& small) {
  return {protocol::IsTraced(small.application) ? protocol::kOtherApplication : small.application,
          profile::GpuModel::Any()};
}

Cohort CohortOf(const protocol::ApplicationId& application, profile::GpuModel gpu) {
  return {application, application == protocol::kOtherApplication ? profile::GpuModel::Any() : gpu};
}

std::optional<int64_t> ReleasePlanner::Test(int64_t reports) {
  const int64_t noised = reports + gaussian_.Draw(noise_.count_sigma);
  if (reports < task_.min_cohort || noised < noise_.threshold) return std::nullopt;
  return noised;
}

ReleasePlan ReleasePlanner::Plan(const std::map<Cohort, int64_t>& reports_by_cohort,
                                 int64_t max_cohorts) {
  std::vector<std::pair<int64_t, Cohort>> passed;
  for (const auto& [cohort, reports] : reports_by_cohort) {
    if (const auto noised = cohort != PoolOf(cohort) ? Test(reports) : std::nullopt)
      passed.emplace_back(*noised, cohort);
  }
  std::ranges::sort(passed, std::greater());
  passed.resize(std::min(std::ssize(passed), max_cohorts));
  ReleasePlan plan;
  for (const auto& [noised, cohort] : passed) plan.sums[cohort] = {{cohort}, noised};

  std::map<Cohort, ReleasePlan::Sum> pools;
  for (const auto& [cohort, reports] : reports_by_cohort) {
    if (plan.sums.contains(cohort)) continue;
    ReleasePlan::Sum& pool = pools[PoolOf(cohort)];
    pool.parts.push_back(cohort);
    pool.reports += reports;
  }
  for (const auto& [pool, sum] : pools) {
    if (const std::optional<int64_t> noised = Test(sum.reports)) {
      plan.sums[pool] = {sum.parts, *noised};
    } else {
      plan.withheld_reports += sum.reports;
    }
  }
  for (auto& [cohort, sum] : plan.sums) {
    sum.noise.resize(task_.layout->slots());
    for (int64_t& slot : sum.noise) slot = gaussian_.Draw(noise_.slot_sigma);
  }
  return plan;
}

}  // namespace penrose::privacy
