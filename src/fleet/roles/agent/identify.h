#pragma once

#include "common/base/json.h"
#include "fleet/protocol/release.h"
#include "fleet/roles/agent/recording.h"

// Tells which recordings are of one application, by the aggregator's own rules.
namespace penrose::agent {

// A copy of the collector's catalog.
struct NamedCatalog {
  std::vector<protocol::CatalogEntry> entries;
  std::map<protocol::ApplicationId, std::string> names;
};

struct IdentifiedApplication {
  std::string name;
  std::vector<std::string> files;
  bool in_catalog = false;
};

struct Identification {
  // Those of the catalog come first. The others are named after their first file.
  std::vector<IdentifiedApplication> applications;
  std::vector<std::string> without_kernels;
};

// Fails if no recording has kernels.
Identification Identify(std::vector<Recording> recordings, const NamedCatalog& catalog);
Json IdentificationToJson(const Identification& identification);
std::string IdentificationToText(const Identification& identification);

// A warning for each recording that matches an application other than `name`.
std::vector<std::string> DescribeOverlaps(std::span<const Recording> recordings,
                                          const NamedCatalog& catalog, const std::string& name);

// Each group lists indexes into `recordings`, and groups are in the order of their first members.
// Recordings without kernels are in no group.
std::vector<std::vector<size_t>> GroupRecordings(std::span<const Recording> recordings);

// Makes application names from file names: without folder and extensions, and never one twice.
class ApplicationNamer {
 public:
  void Reserve(const std::string& name) { taken_.push_back(name); }
  std::string NameAfter(const Path& file);

 private:
  std::vector<std::string> taken_;
};

}  // namespace penrose::agent
