#pragma once

#include <map>

#include "protocol/release.h"

namespace penrose::privacy {

// The cohort of a report. `other` is one cohort for all GPU models, so that it fills soonest.
protocol::Cohort CohortOf(const protocol::ApplicationId& application, profile::GpuModel gpu);

struct ReleasePlan {
  struct Sum {
    // The cohorts whose reports go into it.
    std::vector<protocol::Cohort> parts;
    int64_t reports = 0;
  };

  // No report is in two of these, so subtracting one from another exposes nothing.
  std::map<protocol::Cohort, Sum> sums;
  int64_t withheld_reports = 0;
};

// A cohort of at least `min_cohort` reports is released as itself. The rest join `other`, which is
// withheld unless it then reaches `min_cohort` too.
//
// Idle and untraced reports pool only with their own kind. Their kernel histograms are zero, so in
// `other` they would fill the count and hide nobody.
ReleasePlan PlanRelease(const std::map<protocol::Cohort, int64_t>& reports_by_cohort,
                        int64_t min_cohort);

}  // namespace penrose::privacy
