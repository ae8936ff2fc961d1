#include "fleet/privacy/cohorts.h"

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

Subcohort CatalogMatcher::Assign(const Fingerprint& fingerprint, profile::GpuModel gpu,
                                 protocol::Level reach, int64_t reports,
                                 UnmatchedCounts& unmatched) const {
  const std::optional<ApplicationId> match = Match(fingerprint);
  for (size_t level = 0; !match && level <= reach; ++level)
    unmatched.at(level)[fingerprint] += reports;
  const ApplicationId application = match.value_or(protocol::kOtherApplication);
  return {{application, gpu}, protocol::IsReserved(application) ? protocol::Level{0} : reach};
}

std::vector<CatalogEntry> DiscoverApplications(const UnmatchedCounts& unmatched,
                                               const CatalogMatcher& known,
                                               const protocol::TaskParameters& task,
                                               Random& random) {
  const Noise noise = Calibrate(task);
  DiscreteGaussian gaussian(random);
  std::vector<CatalogEntry> discovered;
  for (size_t level = 0; level < unmatched.size(); ++level) {
    const CatalogMatcher just_found({}, discovered);
    std::vector<profile::Sighting> sightings;
    for (const auto& [fingerprint, reports] : unmatched.at(level)) {
      if (level == 0 || !(known.Match(fingerprint) || just_found.Match(fingerprint)))
        sightings.push_back({fingerprint, reports});
    }
    for (const profile::Cluster& cluster : profile::ClusterFingerprints(sightings)) {
      if (ApplyTest(noise.on_all_models.at(level), task.min_cohort, cluster.reports, gaussian))
        discovered.push_back({random.DrawArray<sizeof(ApplicationId)>(), cluster.centre});
    }
  }
  return discovered;
}

}  // namespace penrose::privacy
