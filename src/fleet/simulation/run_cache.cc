#include "fleet/simulation/run_cache.h"

#include <bit>

#include "common/base/parallel.h"

namespace penrose::simulation {
namespace {

constexpr size_t kAlwaysReplayed = 5000;
// So many windows see all that more would.
constexpr size_t kAmpleWindows = 256;

}  // namespace

const PackedObservation* RunCache::Request(const JobInterval& interval, size_t model,
                                           size_t windows) {
  const Job& job = interval.job;
  const auto magnitude = static_cast<int>(std::bit_width(std::min(windows, kAmpleWindows)) + 1) / 2;
  Runs& runs = runs_[{applications_->KeyOf(job.application, model, job.id), magnitude}];
  const size_t kept = runs.observations.size();
  ++runs.requests;
  // Without a window there is only the utilisation, which is the same in every run.
  const bool has_enough = windows == 0 ? kept > 0
                                       : observations_.size() >= kAlwaysReplayed && kept > 0 &&
                                             runs.requests < (kept + 1) * (kept + 1) * (kept + 1);
  if (has_enough) return runs.observations[SplitMix64{job.id, runs.requests}.Next() % kept];
  missing_.push_back({interval, model, &observations_.emplace_back()});
  return runs.observations.emplace_back(&observations_.back());
}

void RunCache::Fill() {
  ParallelFor(missing_.size(), [&](size_t i) {
    *missing_[i].observation =
        PackedObservation(agent_->Observe(missing_[i].interval, missing_[i].model));
  });
  missing_.clear();
}

}  // namespace penrose::simulation
