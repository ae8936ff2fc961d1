#pragma once

#include "fleet/privacy/cohorts.h"
#include "fleet/profile/observer.h"
#include "fleet/roles/collector/store.h"

namespace penrose::simulation {

// The aggregator's matching, thresholds and noise, without encryption, network or database.
class ClearAggregator {
 public:
  ClearAggregator(const protocol::TaskParameters& task, std::vector<protocol::CatalogEntry> named);

  // Returns the cohort of these reports.
  protocol::Cohort Add(const profile::Observation& observation, int64_t reports = 1);
  size_t cohorts() const { return reports_.size(); }

  // What the collector would decrypt for the period so far.
  std::vector<collector::CohortResult> Release(Random& random) const;
  // Fails unless a real release holds the same sums, or differs by no more than its noise explains.
  // Returns the number of slots compared.
  int64_t Verify(const std::vector<collector::CohortResult>& decrypted) const;

  // All that has been discovered, with this period's.
  std::vector<protocol::CatalogEntry> Discover(Random& random) const;
  // `discovered` is from Discover(), or from a real aggregator, whose ids are random.
  void StartPeriod(std::vector<protocol::CatalogEntry> discovered);

 private:
  protocol::TaskParameters task_;
  std::vector<protocol::CatalogEntry> named_;
  std::vector<protocol::CatalogEntry> discovered_;
  privacy::CatalogMatcher matcher_;
  privacy::UnmatchedCounts unmatched_;
  std::map<protocol::Cohort, int64_t> reports_;
  std::map<protocol::Cohort, profile::Profile> slots_;
};

}  // namespace penrose::simulation
