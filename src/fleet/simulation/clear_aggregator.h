#pragma once

#include "fleet/privacy/cohorts.h"
#include "fleet/profile/observer.h"
#include "fleet/profile/report_parts.h"
#include "fleet/roles/collector/store.h"

namespace penrose::simulation {

// A report without its encryption.
struct ClearReport {
  profile::GpuModel gpu;
  profile::Fingerprint fingerprint;
  profile::ReportParts parts;
  protocol::Level reach = 0;

  static ClearReport Of(const profile::Layout& layout, const profile::Observation& observation) {
    return {observation.gpu, observation.fingerprint, PartsOf(layout, observation.profile)};
  }
};

// The aggregator's matching, thresholds, carrying and noise, without encryption, network or
// database. Each period takes its reports, then Release() or Verify(), and then EndPeriod().
class ClearAggregator {
 public:
  ClearAggregator(const protocol::TaskParameters& task, std::vector<protocol::CatalogEntry> named,
                  protocol::Period first);

  // Adds so many copies, and returns their subcohort. With `rounding`, each is rounded as the
  // task's scheme would, which Release() needs and Verify() does not.
  privacy::Subcohort Add(const ClearReport& report, int64_t copies = 1, Random* rounding = nullptr);
  size_t subcohorts() const { return sums_.size(); }

  // What the collector would decrypt for the period.
  std::vector<collector::CohortResult> Release(Random& random);
  // Fails unless a real release holds the same sums, or differs by no more than noise and rounding
  // explain. Returns the number of slots compared.
  int64_t Verify(const std::vector<collector::CohortResult>& decrypted);

  // All that has been discovered, with this period's.
  std::vector<protocol::CatalogEntry> Discover(Random& random) const;
  // Carries on what `release` has left. `discovered` is from Discover(), or from a real aggregator,
  // whose ids are random.
  void EndPeriod(std::span<const collector::CohortResult> release,
                 std::vector<protocol::CatalogEntry> discovered);

 private:
  struct Sum {
    int64_t reports = 0;
    profile::ReportParts parts;
  };

  protocol::TaskParameters task_;
  protocol::Period period_;
  std::vector<protocol::CatalogEntry> named_;
  std::vector<protocol::CatalogEntry> discovered_;
  privacy::CatalogMatcher matcher_;
  privacy::UnmatchedCounts unmatched_;
  std::map<privacy::Subcohort, Sum> sums_;
  privacy::UnreleasedCounts unreleased_;
};

}  // namespace penrose::simulation
