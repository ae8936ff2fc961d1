#pragma once

#include <map>

#include "common/base/random.h"
#include "common/db/sqlite.h"
#include "fleet/protocol/release.h"

namespace penrose::collector {

// One released sum, decrypted.
struct CohortResult {
  protocol::Period period = 0;
  protocol::Cohort cohort;
  int64_t reports = 0;
  // Of the reports' fleet parts. Empty if it has none, or is quarantined.
  profile::Profile sums;
  // Why no honest cohort could have produced it; empty if one could.
  std::string quarantine;
  // Of their application parts, likewise. The rest is as in protocol::ReleasedSum.
  profile::Profile application_sums;
  protocol::Level level = 0;
  int64_t stands_for = 0;

  bool is_count_only() const { return sums.empty() && application_sums.empty(); }
  // Its reports are from this period to `period`.
  protocol::Period first_period() const { return protocol::kLadder.at(level).FirstOf(period); }
};

struct Application {
  protocol::ApplicationId id{};
  // protocol::DefaultName() until it is given one.
  std::string name;
  // Those that the collector added; a discovered application's stay with the aggregator.
  int64_t fingerprints = 0;
};

// Fails unless `name` is one line of at most 200 bytes, and not a protocol::IsDefaultName().
void ValidateName(std::string_view name);

// The collector's catalog and results. Not thread-safe; any number may share one file.
class Store {
 public:
  // Fails if the database belongs to another task.
  Store(const Path& path, const protocol::TaskId& task);

  // Creates the application if the name is new. Fails if another name has one of them.
  void AddFingerprints(const std::string& name, std::span<const profile::Fingerprint> fingerprints,
                       Random& random);
  // Applications of one name are shown as one.
  void Rename(const std::string& name, const std::string& new_name);
  // Past results keep the name. Returns the number of fingerprints removed.
  int64_t RemoveFingerprints(const std::string& name);
  // The named ones and those that a release has shown, by name.
  std::vector<Application> Applications();
  std::map<protocol::ApplicationId, std::string> Names();
  // Each name that was given up, with the one that its application has now.
  std::map<std::string, std::string> FormerNames();
  std::vector<protocol::CatalogEntry> Catalog();

  // All at once. Does nothing if the period is stored already.
  void AddPeriod(protocol::Period period, std::span<const CohortResult> results);
  // Ascending.
  std::vector<protocol::Period> Periods();
  // Of those that were collected here, and not inherited.
  std::optional<protocol::Period> LastPeriod();
  std::vector<CohortResult> ResultsOf(protocol::Period period);
  // Changes whenever the results or their names do.
  std::string Revision();
  // A carried sum goes with its first period. Erased periods are not collected again. Returns the
  // number of sums.
  int64_t EraseResultsBefore(protocol::Period period);

  // These copy what is new here from an earlier task's store, and return the number of names
  // and fingerprints, and of periods.
  int64_t InheritCatalog(Store& predecessor, bool takes_fingerprints = true);
  int64_t InheritResults(Store& predecessor);

 private:
  void RequireApplication(const std::string& name);

  db::Sqlite database_;
};

}  // namespace penrose::collector
