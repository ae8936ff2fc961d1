#pragma once

#include "fleet/roles/collector/pool.h"
#include "fleet/simulation/attribution.h"

namespace penrose::simulation {

// Compares the collector's estimates with the truth. The truth is each program's complete profile,
// weighted by the time for which the program really ran, traced or not.
class Accuracy {
 public:
  // Both must outlive it.
  Accuracy(const Scenario& scenario, const Applications& applications);

  // Computes the programs' complete profiles in parallel, which TruthOf() then has.
  void Prepare(const std::vector<ProgramKey>& keys);
  const profile::Observation& TruthOf(const ProgramKey& key) const { return truths_.at(key); }

  void AddTime(const ProgramKey& key, double gpu_ns) { gpu_ns_[key] += gpu_ns; }
  void AddRelease(std::span<const collector::CohortResult> results);

  AccuracyResult Result(const Attribution& attribution);

 private:
  // The true profile of the programs from `first` to before `last`.
  std::vector<double> TrueShares(const ProgramKey& first, const ProgramKey& last) const;
  EstimateErrors Compare(const collector::Pool& pool, const std::vector<double>& truth) const;

  const Scenario* scenario_;
  const Applications* applications_;
  std::map<ProgramKey, profile::Observation> truths_;
  std::map<ProgramKey, double> gpu_ns_;
  const collector::PoolBuilder empty_;
  collector::PoolBuilder fleet_;
  std::map<protocol::Cohort, collector::PoolBuilder> cohorts_;
};

}  // namespace penrose::simulation
