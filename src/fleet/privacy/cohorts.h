#pragma once

#include <map>

#include "common/base/random.h"
#include "fleet/privacy/release_plan.h"
#include "fleet/profile/fingerprint_index.h"

namespace penrose::privacy {

// By level: the number of reports with each fingerprint that matched nothing, of those in one
// bucket that may be carried so far.
using UnmatchedCounts =
    std::array<std::map<profile::Fingerprint, int64_t>, protocol::kLadder.size()>;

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
  // The subcohort of so many like reports. If they match nothing, they are also counted in
  // `unmatched`.
  Subcohort Assign(const profile::Fingerprint& fingerprint, profile::GpuModel gpu,
                   protocol::Level reach, int64_t reports, UnmatchedCounts& unmatched) const;

 private:
  struct Section {
    explicit Section(std::vector<protocol::CatalogEntry> entries);

    std::vector<protocol::ApplicationId> applications;
    profile::FingerprintIndex index;
  };

  std::array<Section, 2> sections_;
};

// An entry under a random id for each cluster that passes the test of an application at its level,
// the largest first within each level. `unmatched` has the buckets that end now; what `known` has
// come to match since is passed over. Without the test's noise, whoever sent k - 1 reports of an
// application would learn for certain whether anyone else ran it.
std::vector<protocol::CatalogEntry> DiscoverApplications(const UnmatchedCounts& unmatched,
                                                         const CatalogMatcher& known,
                                                         const protocol::TaskParameters& task,
                                                         Random& random);

}  // namespace penrose::privacy
