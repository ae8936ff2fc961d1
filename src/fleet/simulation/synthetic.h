#pragma once

#include "common/base/files.h"
#include "fleet/profile/observer.h"
#include "fleet/simulation/program.h"

namespace penrose::simulation {

// What some GPUs of a fleet run.
struct Workload {
  // The application's name.
  std::string name;
  profile::Observation observation;
  // The trace that it is from, if any.
  Path file;
  // The GPUs are divided among the workloads in proportion to this.
  double weight = 1;
  // If not empty, the weight is multiplied by one of these in each period, from the first.
  std::vector<double> uptake;

  double WeightIn(int64_t period) const {
    return weight * (uptake.empty() ? 1 : uptake.at(period));
  }
};

constexpr int64_t kSyntheticWeeks = 4;

// Six made-up programs: kernel names in the libraries' styles, with invented durations and
// counters. Their names start with "synthetic-". The same every time. The extras give a dashboard
// more to show: one of the six on a second GPU model, and a launch-bound program. And over
// kSyntheticWeeks periods, one program moves to FP8, and another to a driver that slows it.
std::vector<Workload> SyntheticWorkloads(const profile::Layout& layout, uint64_t fingerprint_seed,
                                         bool has_extras = false);
// The same six programs, without the extras, for the simulator.
std::vector<Program> SyntheticPrograms();

}  // namespace penrose::simulation
