#pragma once

#include "fleet/privacy/release_plan.h"
#include "fleet/roles/collector/store.h"

namespace penrose::simulation {

// What a release has made of a subcohort's reports.
struct Route {
  // The sums that hold their two parts. Null if there is none, or not yet.
  const collector::CohortResult* fleet = nullptr;
  const collector::CohortResult* application = nullptr;
  // Where their application parts wait now, if they do.
  std::optional<privacy::Subcohort> carried;
};

// Works routes out from a release alone, as a reader of the protocol would, so that it serves for a
// real aggregator's releases too.
class Router {
 public:
  // `results` must outlive it.
  Router(const protocol::TaskParameters& task, protocol::Period period,
         std::span<const collector::CohortResult> results);

  Route RouteOf(const privacy::Subcohort& subcohort) const;

 private:
  const collector::CohortResult* Find(const protocol::Cohort& cohort, protocol::Level level) const;
  const collector::CohortResult* PoolOf(const protocol::Cohort& cohort) const;

  bool has_ladder_;
  protocol::Period period_;
  std::map<std::pair<protocol::Cohort, protocol::Level>, const collector::CohortResult*> results_;
};

}  // namespace penrose::simulation
