#pragma once

#include <map>

#include "fleet/privacy/calibration.h"
#include "fleet/privacy/discrete_gaussian.h"
#include "fleet/protocol/release.h"

namespace penrose::privacy {

// The cohort of a report. `other` is one cohort for all GPU models, so that it fills soonest.
protocol::Cohort CohortOf(const protocol::ApplicationId& application, profile::GpuModel gpu);

// What a cohort joins if it is too small to stand alone.
protocol::Cohort PoolOf(const protocol::Cohort& small);

constexpr int64_t kUsualMaxCohorts = 20'000;

struct ReleasePlan {
  struct Sum {
    // The cohorts whose reports go into it.
    std::vector<protocol::Cohort> parts;
    // With its noise.
    int64_t reports = 0;
    // To add to its slots.
    profile::Profile noise;
  };

  // No report is in two of these, so subtracting one from another exposes nothing.
  std::map<protocol::Cohort, Sum> sums;
  int64_t withheld_reports = 0;
};

// All the randomness of a release. Each call spends a period's privacy, so its outcome must be
// stored before anything of it is shown, and never drawn again.
//
// A cohort is released as itself if it has k reports, and its noised count passes k by the margin.
// The rest join `other`, which faces the same test with noise of its own. Idle and untraced reports
// pool only with their own kind: their kernel histograms are zero, so in `other` they would fill
// the count and hide nobody.
class ReleasePlanner {
 public:
  ReleasePlanner(const protocol::TaskParameters& task, Random& random)
      : task_(task), noise_(Calibrate(task)), gaussian_(random) {}

  // Beyond `max_cohorts`, those with the least noised counts are pooled too. That depends on
  // nothing but the tests' outcomes, and so costs no privacy.
  ReleasePlan Plan(const std::map<protocol::Cohort, int64_t>& reports_by_cohort,
                   int64_t max_cohorts = kUsualMaxCohorts);

  // The noised count, if it passes.
  std::optional<int64_t> Test(int64_t reports);

 private:
  protocol::TaskParameters task_;
  Noise noise_;
  DiscreteGaussian gaussian_;
};

}  // namespace penrose::privacy
