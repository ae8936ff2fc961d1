#pragma once

#include "fleet/roles/collector/pool.h"
#include "fleet/simulation/attribution.h"

namespace penrose::simulation {

// Sets what the collector estimates beside the truth: the shares of whole turns of each build's
// loop, weighted by the time that the build really ran, traced or not.
class Accuracy {
 public:
  // Both must outlive it.
  Accuracy(const Scenario& scenario, const Applications& applications);

  // Observes those that it has not yet.
  void Prepare(const std::vector<ProgramKey>& keys);
  const profile::Observation& TruthOf(const ProgramKey& key) const { return truths_.at(key); }

  void AddTime(const ProgramKey& key, double gpu_ns) { gpu_ns_[key] += gpu_ns; }
  void AddRelease(std::span<const collector::CohortResult> results);

  Json ToJson(const Attribution& attribution);

 private:
  // Of the builds from `first` to before `last`.
  std::vector<double> TrueShares(const ProgramKey& first, const ProgramKey& last) const;
  Json Compare(const collector::Pool& pool, const std::vector<double>& truth) const;

  const Scenario* scenario_;
  const Applications* applications_;
  std::map<ProgramKey, profile::Observation> truths_;
  std::map<ProgramKey, double> gpu_ns_;
  const collector::PoolBuilder empty_;
  collector::PoolBuilder fleet_;
  std::map<protocol::Cohort, collector::PoolBuilder> cohorts_;
};

}  // namespace penrose::simulation
