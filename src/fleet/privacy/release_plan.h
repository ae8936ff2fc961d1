#pragma once

#include <map>

#include "fleet/privacy/calibration.h"
#include "fleet/privacy/discrete_gaussian.h"

namespace penrose::privacy {

constexpr int64_t kUsualMaxCohorts = 20'000;

// Reports that the aggregator keeps as one sum, since the same will become of them all.
struct Subcohort {
  protocol::Cohort cohort;
  // The last level to which their application parts may be carried.
  protocol::Level reach = 0;
  // The level at which they wait. Above 0, only their application parts are left.
  protocol::Level level = 0;

  auto operator<=>(const Subcohort&) const = default;
};

// An application's reports that are in no release under its name, carried or not, within one
// bucket. The count adds up the noised counts of its failed tests, so releasing it costs no more
// privacy.
struct Unreleased {
  int64_t reports = 0;
  // The bucket's periods that are accounted for.
  int64_t periods = 0;
  // Only at the last level: whether some release in the bucket has named the application.
  bool was_named = false;
};

using UnreleasedCounts = std::map<std::pair<protocol::ApplicationId, protocol::Level>, Unreleased>;

// All that a release depends on, but for the encrypted sums themselves.
struct Counts {
  // The period's own subcohorts, and those that were carried to it.
  std::map<Subcohort, int64_t> reports;
  UnreleasedCounts unreleased;
};

struct ReleasePlan {
  // One part of the reports in one released sum. It is left out if it has no subcohorts.
  struct Part {
    std::vector<Subcohort> subcohorts;
    // The aggregator's, to add to its slots.
    profile::Profile noise;
  };
  struct Sum {
    protocol::Cohort cohort;
    protocol::Level level = 0;
    // Both with their noise, as in protocol::ReleasedSum.
    int64_t reports = 0;
    int64_t stands_for = 0;
    Part fleet;
    Part application;

    Part& operator[](protocol::Part part) {
      return part == protocol::Part::kFleet ? fleet : application;
    }
    const Part& operator[](protocol::Part part) const {
      return part == protocol::Part::kFleet ? fleet : application;
    }
  };

  // By level and cohort. No part of a report is in two of these, or in one of these and carried.
  std::vector<Sum> sums;
  // For the next period: the subcohorts whose application parts make up each that is carried on,
  // and the counts that go with them.
  std::map<Subcohort, std::vector<Subcohort>> carried;
  Counts left;
  // Those whose fleet part is in no sum.
  int64_t withheld_reports = 0;
};

// The noised count, if it passes.
std::optional<int64_t> ApplyTest(const CountTest& test, int64_t min_cohort, int64_t reports,
                                 DiscreteGaussian& gaussian);

// What one party adds to the slots of one part of a sum.
profile::Profile DrawSlotNoise(const protocol::TaskParameters& task, const Noise& noise,
                               protocol::Part part, protocol::Level level,
                               DiscreteGaussian& gaussian);

// All the aggregator's randomness in a release. Each call spends a period's privacy, so its outcome
// must be stored before anything of it is shown, and never drawn again. The last period of every
// bucket needs a call, even if it had no reports.
//
// An application is released on one GPU model if it passes that test, and else on all models. If it
// fails that too, its application parts wait for the end of a longer bucket, as far as their reach
// allows. If it fails the last test after an earlier release, only the count of its other reports
// is released. Fleet parts never wait: unless their application has enough reports for its detail
// to be read, they join `other`. Idle and untraced reports pool only with their own kind: their
// kernel histograms are zero, so in `other` they would fill the count and hide nobody.
//
// Beyond `max_cohorts`, those with the least noised counts are treated as if they had failed. That
// depends on nothing but the tests' outcomes, and so costs no privacy.
ReleasePlan PlanRelease(const protocol::TaskParameters& task, protocol::Period period,
                        const Counts& counts, Random& random,
                        int64_t max_cohorts = kUsualMaxCohorts);

}  // namespace penrose::privacy
