#pragma once

#include "fleet/privacy/cohorts.h"
#include "fleet/protocol/helper_messages.h"
#include "fleet/roles/aggregator/schema.h"

namespace penrose::aggregator {

// The catalog's changes are numbered, so that a period can keep to the one that it opened with.
using Revision = int64_t;

enum class Origin : uint8_t { kNamed, kDiscovered };

// A period is open, then sealed, and then released.
struct PeriodState {
  Revision catalog = 0;
  int64_t reports = 0;
  bool is_sealed = false;
};

// Part of a subcohort's sum. Aggregators that write at once each add to their own part, numbered by
// db::Database::TakeLane(), and the release merges them.
struct PartialSum {
  privacy::Subcohort subcohort;
  int64_t reports = 0;
  // Of the reports' two parts, from schemes::Sum::Save(). Each is empty if it has no terms.
  Bytes fleet;
  Bytes application;
};

// Only for a task with a helper: the reports in each subcohort's sum.
using Members = std::map<privacy::Subcohort, std::vector<protocol::ReportKey>>;

// Sums that are not released yet, with the counts that are carried beside them.
struct PendingSums {
  std::vector<PartialSum> sums;
  privacy::UnreleasedCounts unreleased;
  Members members;
};

// A release that lacks the helper's shares, and the encoded request for them.
struct Draft {
  protocol::Period period = 0;
  Bytes release;
  Bytes share_request;
};

// The aggregator's SQL, for either database. No row ties a report's id, token, fingerprint and
// cohort to each other or to a time, except that a helper needs each sum's ids. Not thread-safe;
// callers group their steps with Begin().
class Store {
 public:
  // Fails if the database belongs to another task.
  Store(const db::Location& location, const protocol::TaskId& task, const Clock& clock)
      : Store(storage::Open(StoreFormat(), location, task), clock) {}
  Store(std::unique_ptr<db::Database> database, const Clock& clock)
      : database_(std::move(database)), clock_(&clock) {}

  db::Transaction Begin(db::Access access) { return db::Transaction(*database_, access); }
  // By the database's clock.
  UnixSeconds Now() { return database_->Now(*clock_); }
  db::Database& database() { return *database_; }

  Revision LatestRevision();
  std::vector<protocol::CatalogEntry> Catalog(Origin origin, Revision revision);
  void AddToCatalog(std::span<const protocol::CatalogEntry> entries, Origin origin,
                    Revision revision, protocol::Period last_seen = 0);
  void RemoveFromCatalog(std::span<const protocol::CatalogEntry> entries, Revision revision);
  int64_t CountDiscovered();
  // Copies those that are new here, as if seen in `now`. Returns their number.
  int64_t InheritDiscovered(Store& predecessor, protocol::Period now);
  // Keeps those among them that were discovered. Only a release may call for that: a single report
  // that renewed an entry would show in the id of a later release.
  void RenewDiscovered(const protocol::Release& release);
  // Removes those that no release has named in `period` or later. Returns their number.
  int64_t RetireDiscoveredBefore(protocol::Period period);
  // Overwrites the removed entries that no open period needs.
  void EraseUnusedEntries();

  // Records the catalog's revision for the period. Does nothing if the period exists.
  void Open(protocol::Period period);
  std::optional<PeriodState> StateOf(protocol::Period period);

  // A batch's steps. Shared transactions that take them in this order, each with its keys sorted,
  // cannot deadlock. The first two say of each key whether it was new.
  std::vector<bool> AddReportIds(protocol::Period period, std::span<const ByteView> ids);
  std::vector<bool> Spend(protocol::Period period, std::span<const ByteView> nonces);
  void RemoveReportIds(protocol::Period period, std::span<const ByteView> ids);
  void CountUnmatched(protocol::Period period, const privacy::UnmatchedCounts& counts);
  // Fills in those of `sums` that are stored.
  void LoadSums(protocol::Period period, int64_t lane, std::span<PartialSum> sums);
  void SaveSums(protocol::Period period, int64_t lane, std::span<const PartialSum> sums);
  void AddMembers(const Members& members);
  // Returns the period's total.
  int64_t CountReports(protocol::Period period, int64_t reports);

  std::optional<protocol::Period> OldestOpenPeriod();
  std::optional<protocol::Period> LastSealedPeriod();
  // Of the buckets that end with the period.
  privacy::UnmatchedCounts Unmatched(protocol::Period period);
  // Deletes all of the period but its sums, which never change again.
  void Seal(protocol::Period period);

  std::optional<protocol::Period> OldestUnreleasedPeriod();
  std::optional<protocol::Period> LastReleasedPeriod();
  // The period's own sums, and all that was carried to it.
  PendingSums Sums(protocol::Period period);
  // Replaces what is carried. It belongs in the transaction of the period's release.
  void Carry(protocol::Period period, const PendingSums& carried);
  // Keeps `release`, which is empty if there is none, and deletes the sums. False, changing
  // nothing, if the period has a release. With a request, it is a draft, and is not served.
  bool Release(protocol::Period period, ByteView release, ByteView share_request = {});
  std::optional<Draft> OldestDraft();
  // False, changing nothing, if the period has no draft.
  bool ReplaceDraft(protocol::Period period, ByteView release);
  // Closes every period up to this one, without a release where it has none. Returns the number of
  // reports that are so withheld. Also drops what was carried in buckets that have ended by then,
  // or before `open`: another copy of the database may have released it.
  int64_t AbandonThrough(protocol::Period period, protocol::Period open);
  // For a database that may lack its latest commits: the last period in it that could have been
  // released meanwhile, or -1.
  protocol::Period LastEndedPeriod(protocol::Period open);
  std::optional<std::pair<protocol::Period, Bytes>> ReleaseAfter(protocol::Period period);
  // Returns the number of releases erased. Their periods stay closed.
  int64_t EraseReleasesBefore(protocol::Period period);

 private:
  void DropCarriedThrough(protocol::Period period);
  std::vector<bool> RunForKeys(std::string_view sql, protocol::Period period,
                               std::span<const ByteView> keys);

  std::unique_ptr<db::Database> database_;
  const Clock* clock_;
};

}  // namespace penrose::aggregator
