#pragma once

#include "fleet/roles/collector/pooler.h"
#include "fleet/simulation/attribution.h"
#include "fleet/simulation/packed_observation.h"

namespace penrose::simulation {

// Compares the collector's estimates with the truth. The truth is each program's complete profile,
// weighted by the time for which the program really ran, traced or not.
class Accuracy {
 public:
  // Both must outlive it.
  Accuracy(const Scenario& scenario, const Applications& applications);

  // Computes the programs' complete profiles in parallel, which TruthOf() then has.
  void Prepare(const std::vector<ProgramKey>& keys);
  profile::Observation TruthOf(const ProgramKey& key) const { return truths_.at(key).Unpack(); }

  void AddTime(const ProgramKey& key, double gpu_ns);
  // Call it once for each period, after its time was added.
  void AddRelease(std::span<const collector::CohortResult> results, const Attribution& attribution);

  AccuracyResult Result();

 private:
  // The true profile of the programs from `first` to before `last`.
  std::vector<double> TrueShares(const ProgramKey& first, const ProgramKey& last) const;
  EstimateErrors Compare(const collector::Pool& pool, const std::vector<double>& truth) const;
  void ScoreApplications(const collector::Pools& pools, AccuracyResult& result) const;
  void ScoreCohorts(const collector::Pools& pools, AccuracyResult& result) const;

  const Scenario* scenario_;
  const Applications* applications_;
  std::map<ProgramKey, PackedObservation> truths_;
  std::map<ProgramKey, double> gpu_ns_;
  std::vector<double> ns_by_application_;
  double total_ns_ = 0;
  collector::Pooler pooler_;
  // The released applications, by the names of their pools.
  std::map<std::string, size_t> released_;
  std::vector<double> known_by_period_;
};

}  // namespace penrose::simulation
