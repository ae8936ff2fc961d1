#include "fleet/roles/agent/identify.h"

#include "common/base/text.h"
#include "fleet/privacy/cohorts.h"
#include "fleet/profile/clustering.h"
#include "present/table.h"

namespace penrose::agent {

Identification Identify(std::vector<Recording> recordings, const NamedCatalog& catalog) {
  Identification found{.without_kernels = FilesWithoutKernels(recordings)};
  std::vector<IdentifiedApplication>& applications = found.applications;
  const privacy::CatalogMatcher matcher(catalog.entries, {});
  std::vector<Recording> unmatched;
  for (Recording& recording : recordings) {
    if (!recording.has_kernels()) continue;
    const auto match = matcher.Match(recording.observation.fingerprint);
    if (!match) {
      unmatched.push_back(std::move(recording));
      continue;
    }
    const std::string& name = catalog.names.at(*match);
    auto application = std::ranges::find(applications, name, &IdentifiedApplication::name);
    if (application == applications.end())
      application = applications.insert(application, {.name = name, .in_catalog = true});
    application->files.push_back(recording.path);
  }

  ApplicationNamer namer;
  for (const auto& [id, name] : catalog.names) namer.Reserve(name);
  for (const std::vector<size_t>& group : GroupRecordings(unmatched)) {
    applications.push_back({.name = namer.NameAfter(unmatched[group[0]].path)});
    for (const size_t member : group) applications.back().files.push_back(unmatched[member].path);
  }
  return found;
}

Json IdentificationToJson(const Identification& identification) {
  const auto applications = present::Table<IdentifiedApplication>()
                                .Add("name", "", &IdentifiedApplication::name)
                                .Add("files", "", &IdentifiedApplication::files)
                                .Add("in_catalog", "", &IdentifiedApplication::in_catalog);
  return {{"applications", applications.ToJson(identification.applications)},
          {"without_kernels", identification.without_kernels}};
}

std::string IdentificationToText(const Identification& identification) {
  std::string text;
  for (const auto& [name, files, in_catalog] : identification.applications) {
    text += fmt::format("{}{}\n", name, in_catalog ? " (in the catalog)" : "");
    for (const std::string& file : files) text += fmt::format("  {}\n", Printable(file));
  }
  return text;
}

std::vector<std::string> DescribeOverlaps(std::span<const Recording> recordings,
                                          const NamedCatalog& catalog, const std::string& name) {
  const privacy::CatalogMatcher matcher(catalog.entries, {});
  std::vector<std::string> overlaps;
  for (const Recording& recording : recordings) {
    const auto match = matcher.Match(recording.observation.fingerprint);
    if (!match || catalog.names.at(*match) == name) continue;
    overlaps.push_back(fmt::format("{} also matches \"{}\"; each report will go to the closer one",
                                   recording.path.string(), catalog.names.at(*match)));
  }
  return overlaps;
}

std::vector<std::vector<size_t>> GroupRecordings(std::span<const Recording> recordings) {
  std::vector<size_t> positions;
  std::vector<profile::Sighting> sightings;
  for (size_t i = 0; i < recordings.size(); ++i) {
    if (!recordings[i].has_kernels()) continue;
    positions.push_back(i);
    sightings.push_back({recordings[i].observation.fingerprint});
  }
  std::vector<std::vector<size_t>> groups;
  for (const profile::Cluster& cluster : profile::ClusterFingerprints(sightings)) {
    std::vector<size_t>& group = groups.emplace_back();
    for (const size_t member : cluster.members) group.push_back(positions[member]);
  }
  std::ranges::sort(groups);
  return groups;
}

std::string ApplicationNamer::NameAfter(const Path& file) {
  Path stem = file.filename();
  for (const std::string_view extension : {".gz", ".json", ".trace", ".pt", ".csv", ".sqlite"}) {
    if (ToLower(stem.extension().string()) == extension) stem = stem.stem();
  }
  std::string base(Trim(Excerpt(Printable(stem.string()), 160)));
  if (base.empty()) base = "trace";
  std::string name = base;
  for (int copy = 2; protocol::IsDefaultName(name) || std::ranges::count(taken_, name) > 0;
       ++copy) {
    name = fmt::format("{} ({})", base, copy);
  }
  Reserve(name);
  return name;
}

}  // namespace penrose::agent
