#pragma once

#include "db/sqlite.h"
#include "privacy/cohorts.h"
#include "protocol/report.h"
#include "protocol/token.h"

namespace penrose::aggregator {

// The catalog's changes are numbered, so that a period can keep to the one that it opened with.
using Revision = int64_t;

enum class Origin : uint8_t { kNamed, kDiscovered };

struct OpenPeriod {
  Revision catalog = 0;
  int64_t reports = 0;
};

// The aggregator's SQL. Nothing in it ties a report's id, token, fingerprint and cohort to each
// other or to a time. Not thread-safe; callers group their steps with Begin().
class Store {
 public:
  // Fails if the database belongs to another task.
  Store(const Path& path, const protocol::TaskId& task);

  db::Transaction Begin() { return db::Transaction(database_); }
  void EraseHistory() { database_.EraseHistory(); }

  Revision LatestRevision();
  std::vector<protocol::CatalogEntry> Catalog(Origin origin, Revision revision);
  void AddToCatalog(const protocol::CatalogEntry& entry, Origin origin, Revision revision,
                    protocol::Period last_seen = 0);
  void RemoveFromCatalog(const protocol::CatalogEntry& entry, Revision revision);
  // Copies those that are new here, as if seen in `now`. Returns their number.
  int64_t InheritDiscovered(Store& predecessor, protocol::Period now);
  // Removes those that no report has matched in `period` or later. Returns their number.
  int64_t RetireDiscoveredBefore(protocol::Period period);
  // Overwrites the removed entries that no open period needs.
  void EraseUnusedEntries();

  // The first call for a period fixes its catalog.
  OpenPeriod Open(protocol::Period period);
  bool HasReport(protocol::Period period, const protocol::ReportId& id);
  // False if it was spent already.
  bool Spend(protocol::Period period, const protocol::TokenNonce& nonce);
  void CountReport(protocol::Period period, const protocol::ReportId& id);
  void CountUnmatched(protocol::Period period, const profile::Fingerprint& fingerprint);
  // A sum is what crypto::EncryptedSum saves.
  std::optional<Bytes> Sum(protocol::Period period, const protocol::Cohort& cohort);
  // Stores `sum`, and counts one more report in it.
  void AdvanceSum(protocol::Period period, const protocol::Cohort& cohort, ByteView sum);

  std::optional<protocol::Period> OldestOpenPeriod();
  std::optional<protocol::Period> LastClosedPeriod();
  std::map<protocol::Cohort, int64_t> ReportsByCohort(protocol::Period period);
  privacy::UnmatchedCounts Unmatched(protocol::Period period);
  // Keeps `release`, which is empty if there is none, and deletes all else of the period.
  void Close(protocol::Period period, ByteView release);
  std::optional<Bytes> ReleaseAfter(protocol::Period period);
  // Their periods stay closed. Returns their number.
  int64_t EraseReleasesBefore(protocol::Period period);

 private:
  db::Database database_;
};

}  // namespace penrose::aggregator
