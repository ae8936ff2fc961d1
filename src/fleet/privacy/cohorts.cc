#include "fleet/privacy/cohorts.h"

#include "fleet/privacy/threshold.h"
#include "fleet/profile/clustering.h"

namespace penrose::privacy {

using profile::Fingerprint;
using protocol::ApplicationId;
using protocol::CatalogEntry;

CatalogMatcher::Section::Section(std::vector<CatalogEntry> entries) {
  // Ties go to the first entry, so the order must not depend on how the catalog was stored.
  std::ranges::sort(entries);
  index.Reserve(entries.size());
  for (const CatalogEntry& entry : entries) {
    applications.push_back(entry.application);
    index.Add(entry.fingerprint);
  }
}

CatalogMatcher::CatalogMatcher(std::vector<CatalogEntry> named,
                               std::vector<CatalogEntry> discovered)
    : sections_{Section(std::move(named)), Section(std::move(discovered))} {}

std::optional<ApplicationId> CatalogMatcher::Match(const Fingerprint& fingerprint) const {
  if (fingerprint == Fingerprint()) return protocol::kOtherApplication;
  if (fingerprint == Fingerprint::Idle()) return protocol::kIdleApplication;
  if (fingerprint == Fingerprint::Untraced()) return protocol::kUntracedApplication;
  for (const Section& section : sections_) {
    if (const std::optional<size_t> entry = section.index.Find(fingerprint))
      return section.applications[*entry];
  }
  return std::nullopt;
}

protocol::Cohort CatalogMatcher::Assign(const Fingerprint& fingerprint, profile::GpuModel gpu,
                                        int64_t reports, UnmatchedCounts& unmatched) const {
  const std::optional<ApplicationId> application = Match(fingerprint);
  if (!application) unmatched[fingerprint] += reports;
  return CohortOf(application.value_or(protocol::kOtherApplication), gpu);
}

std::vector<CatalogEntry> DiscoverApplications(const UnmatchedCounts& unmatched,
                                               const protocol::TaskParameters& task,
                                               Random& random) {
  ReleasePlanner threshold(task, random);
  std::vector<profile::Sighting> sightings;
  sightings.reserve(unmatched.size());
  for (const auto& [fingerprint, reports] : unmatched) sightings.push_back({fingerprint, reports});
  std::vector<CatalogEntry> discovered;
  for (const profile::Cluster& cluster : profile::ClusterFingerprints(sightings)) {
    if (threshold.Test(cluster.reports)) {
      discovered.push_back({random.DrawArray<sizeof(ApplicationId)>(), cluster.centre});
    }
  }
  return discovered;
}

}  // namespace penrose::privacy
