#pragma once

#include "fleet/privacy/calibration.h"

// A closed-form model of what a fleet will show. It assumes the simulator's jobs, and a test holds
// the two together.
namespace penrose::privacy {

struct FleetModel {
  int64_t gpus = 10'000;
  // The share of its time for which a GPU has a job, and the share of jobs that are traced.
  double load = 0.1;
  double traced_share = 1;
  // The i-th of these is started in proportion to 1 / i^zipf.
  int64_t applications = 200;
  double zipf = 1;
  // An application has a fingerprint of its own on each, and is discovered on each alone.
  int64_t gpu_models = 3;
};

// What to expect after so many days.
struct Outlook {
  int64_t days = 0;
  // The applications with a release, and their share of GPU time, if the catalog starts empty.
  double applications = 0;
  double known_share = 0;
  // The same if the catalog has them all from the start.
  double applications_with_catalog = 0;
  double known_share_with_catalog = 0;
  // The 95% half-width of the fleet's largest class. Empty if its traced work is withheld.
  std::optional<double> fleet_error;
};

// The reports of one period that describe a traced job.
double TracedReports(const protocol::TaskParameters& task, const FleetModel& fleet);

Outlook OutlookAfter(const protocol::TaskParameters& task, const FleetModel& fleet, int64_t days);

}  // namespace penrose::privacy
