#include "fleet/simulation/route.h"

namespace penrose::simulation {

using collector::CohortResult;
using profile::GpuModel;

Router::Router(const protocol::TaskParameters& task, protocol::Period period,
               std::span<const CohortResult> results)
    : has_ladder_(task.has_ladder()), period_(period) {
  for (const CohortResult& result : results) {
    if (!result.is_count_only()) results_[{result.cohort, result.level}] = &result;
  }
}

const CohortResult* Router::Find(const protocol::Cohort& cohort, protocol::Level level) const {
  const auto found = results_.find({cohort, level});
  return found != results_.end() ? found->second : nullptr;
}

const CohortResult* Router::PoolOf(const protocol::Cohort& cohort) const {
  const protocol::ApplicationId& pool =
      protocol::IsTraced(cohort.application) ? protocol::kOtherApplication : cohort.application;
  const CohortResult* on_model = Find({pool, cohort.gpu}, 0);
  return on_model != nullptr ? on_model : Find({pool, GpuModel::Any()}, 0);
}

Route Router::RouteOf(const privacy::Subcohort& subcohort) const {
  const auto& [cohort, reach, first_level] = subcohort;
  const bool is_named = !protocol::IsReserved(cohort.application);
  Route route;
  if (first_level == 0 && is_named) route.application = Find(cohort, 0);
  const protocol::Cohort on_all_models{cohort.application, GpuModel::Any()};
  for (protocol::Level level = first_level;
       has_ladder_ && is_named && route.application == nullptr && level <= reach; ++level) {
    if (protocol::kLadder.at(level).LastOf(period_) != period_) {
      route.carried = {on_all_models, reach, level};
      break;
    }
    route.application = Find(on_all_models, level);
  }
  if (first_level == 0) {
    const bool has_detail = route.application != nullptr && !route.application->sums.empty();
    route.fleet = has_detail ? route.application : PoolOf(cohort);
  }
  return route;
}

}  // namespace penrose::simulation
