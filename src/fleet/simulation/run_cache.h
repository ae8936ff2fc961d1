#pragma once

#include <deque>

#include "fleet/simulation/simulated_agent.h"

namespace penrose::simulation {

// Replaying every job of a large fleet's month would take hours. So after the first thousands, a
// job mostly gets the profile and fingerprint of an earlier one of the same program that had about
// as many windows. The number of different ones grows with the cube root of such jobs.
class RunCache {
 public:
  // Both must outlive it.
  RunCache(const SimulatedAgent& agent, const Applications& applications)
      : agent_(&agent), applications_(&applications) {}

  // The result is there after the next Fill(), and lasts as long as the cache.
  const PackedObservation* Request(const JobInterval& interval, size_t model, size_t windows);
  // Replays what was requested, in parallel.
  void Fill();

 private:
  struct Runs {
    size_t requests = 0;
    std::vector<const PackedObservation*> observations;
  };
  struct Missing {
    JobInterval interval;
    size_t model = 0;
    PackedObservation* observation = nullptr;
  };

  const SimulatedAgent* agent_;
  const Applications* applications_;
  // By program, and by the base-4 logarithm of the windows.
  std::map<std::pair<ProgramKey, int>, Runs> runs_;
  std::deque<PackedObservation> observations_;
  std::vector<Missing> missing_;
};

}  // namespace penrose::simulation
