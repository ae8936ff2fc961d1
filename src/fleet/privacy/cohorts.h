#pragma once

#include <map>

#include "common/base/random.h"
#include "fleet/profile/fingerprint_index.h"
#include "fleet/protocol/release.h"

namespace penrose::privacy {

// The number of reports with each fingerprint that matched nothing in one period.
using UnmatchedCounts = std::map<profile::Fingerprint, int64_t>;

// The catalog as it stood at one moment. A report's application depends on it and on the report's
// own fingerprint, and never on another report.
class CatalogMatcher {
 public:
  // Entries that the collector named take precedence over discovered ones.
  CatalogMatcher(std::vector<protocol::CatalogEntry> named,
                 std::vector<protocol::CatalogEntry> discovered);

  // Empty if the fingerprint is of an application that nobody knows yet. The null fingerprint
  // belongs to `other`, and so is never discovered.
  std::optional<protocol::ApplicationId> Match(const profile::Fingerprint& fingerprint) const;
  // The cohort of so many like reports. If they match nothing, they are also counted in
  // `unmatched`.
  protocol::Cohort Assign(const profile::Fingerprint& fingerprint, profile::GpuModel gpu,
                          int64_t reports, UnmatchedCounts& unmatched) const;

 private:
  struct Section {
    explicit Section(std::vector<protocol::CatalogEntry> entries);

    std::vector<protocol::ApplicationId> applications;
    profile::FingerprintIndex index;
  };

  std::array<Section, 2> sections_;
};

// An entry under a random id for each cluster that passes a cohort's test, the largest first.
// Without its noise, whoever sent k - 1 reports of an application would learn for certain whether
// anyone else ran it.
std::vector<protocol::CatalogEntry> DiscoverApplications(const UnmatchedCounts& unmatched,
                                                         const protocol::TaskParameters& task,
                                                         Random& random);

}  // namespace penrose::privacy
