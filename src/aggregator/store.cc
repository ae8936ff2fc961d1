#include "aggregator/store.h"

namespace penrose::aggregator {
namespace {

using profile::Fingerprint;
using protocol::Period;

// WITHOUT ROWID orders rows by their content, which hides the order of arrival.
constexpr auto kMigrations = std::to_array<std::string_view>({R"sql(
  CREATE TABLE owner (id BLOB NOT NULL) STRICT;
  CREATE TABLE catalog (
    fingerprint BLOB NOT NULL, application BLOB NOT NULL, discovered INTEGER NOT NULL,
    added INTEGER NOT NULL, removed INTEGER) STRICT;
  CREATE INDEX catalog_by_application ON catalog (application);
  CREATE TABLE periods (
    period INTEGER PRIMARY KEY, catalog INTEGER NOT NULL, reports INTEGER NOT NULL,
    release BLOB) STRICT;
  CREATE INDEX open_periods ON periods (period) WHERE release IS NULL;
  CREATE TABLE report_ids (
    period INTEGER, id BLOB, PRIMARY KEY (period, id)) STRICT, WITHOUT ROWID;
  CREATE TABLE unmatched (
    period INTEGER, fingerprint BLOB, reports INTEGER NOT NULL,
    PRIMARY KEY (period, fingerprint)) STRICT, WITHOUT ROWID;
  CREATE TABLE sums (
    period INTEGER, application BLOB, gpu INTEGER, reports INTEGER NOT NULL, sum BLOB NOT NULL,
    PRIMARY KEY (period, application, gpu)) STRICT, WITHOUT ROWID;
)sql",
                                                              R"sql(
  CREATE TABLE spent_tokens (
    period INTEGER, nonce BLOB, PRIMARY KEY (period, nonce)) STRICT, WITHOUT ROWID;
  ALTER TABLE catalog ADD COLUMN last_seen INTEGER NOT NULL DEFAULT 0;
  UPDATE catalog SET last_seen = (SELECT coalesce(max(period), 0) FROM periods);
)sql"});

// "PNRA"
constexpr db::Schema kSchema = {"aggregator", 0x504E5241, kMigrations};

std::optional<Bytes> FirstBlob(db::Rows rows) {
  if (!rows.Next()) return std::nullopt;
  return ToBytes(rows.Blob(0));
}

}  // namespace

Store::Store(const Path& path, const protocol::TaskId& task)
    : database_(db::Database::Open(path, kSchema)) {
  if (!db::ClaimFor(database_, task)) Fail("{} holds the reports of another task", path.string());
}

Revision Store::LatestRevision() {
  return database_.QueryInteger("SELECT max(coalesce(removed, added)) FROM catalog").value_or(0);
}

std::vector<protocol::CatalogEntry> Store::Catalog(Origin origin, Revision revision) {
  db::Rows rows = database_.Query(
      "SELECT application, fingerprint FROM catalog"
      " WHERE discovered = ?1 AND added <= ?2 AND (removed IS NULL OR removed > ?2)",
      origin == Origin::kDiscovered, revision);
  std::vector<protocol::CatalogEntry> entries;
  while (rows.Next())
    entries.push_back({protocol::ToApplicationId(rows.Blob(0)), Fingerprint::Decode(rows.Blob(1))});
  return entries;
}

void Store::AddToCatalog(const protocol::CatalogEntry& entry, Origin origin, Revision revision,
                         Period last_seen) {
  database_.Execute("INSERT INTO catalog VALUES (?, ?, ?, ?, NULL, ?)", entry.fingerprint.Encode(),
                    entry.application, origin == Origin::kDiscovered, revision, last_seen);
}

void Store::RemoveFromCatalog(const protocol::CatalogEntry& entry, Revision revision) {
  database_.Execute(
      "UPDATE catalog SET removed = ?"
      " WHERE application = ? AND fingerprint = ? AND NOT discovered AND removed IS NULL",
      revision, entry.application, entry.fingerprint.Encode());
}

int64_t Store::InheritDiscovered(Store& predecessor, Period now) {
  db::Transaction transaction(database_);
  const Revision revision = LatestRevision() + 1;
  int64_t added = 0;
  for (const protocol::CatalogEntry& entry :
       predecessor.Catalog(Origin::kDiscovered, predecessor.LatestRevision())) {
    if (database_.QueryInteger("SELECT 1 FROM catalog WHERE application = ? AND discovered",
                               entry.application))
      continue;
    AddToCatalog(entry, Origin::kDiscovered, revision, now);
    ++added;
  }
  transaction.Commit();
  return added;
}

int64_t Store::RetireDiscoveredBefore(Period period) {
  return database_.Execute(
      "UPDATE catalog SET removed = ? WHERE discovered AND removed IS NULL AND last_seen < ?"
      " AND application NOT IN (SELECT application FROM sums)",
      LatestRevision() + 1, period);
}

// The rows stay, since the latest revision is read from them.
void Store::EraseUnusedEntries() {
  database_.Execute(
      "UPDATE catalog SET fingerprint = x'', application = x'' WHERE fingerprint != x''"
      " AND removed <= (SELECT coalesce(min(catalog), ?) FROM periods WHERE release IS NULL)",
      LatestRevision());
}

OpenPeriod Store::Open(Period period) {
  if (db::Rows rows =
          database_.Query("SELECT catalog, reports FROM periods WHERE period = ?", period);
      rows.Next()) {
    return {rows.Integer(0), rows.Integer(1)};
  }
  const Revision revision = LatestRevision();
  database_.Execute("INSERT INTO periods VALUES (?, ?, 0, NULL)", period, revision);
  return {revision, 0};
}

bool Store::HasReport(Period period, const protocol::ReportId& id) {
  return database_.QueryInteger("SELECT 1 FROM report_ids WHERE period = ? AND id = ?", period, id)
      .has_value();
}

bool Store::Spend(Period period, const protocol::TokenNonce& nonce) {
  return database_.Execute("INSERT OR IGNORE INTO spent_tokens VALUES (?, ?)", period, nonce) == 1;
}

void Store::CountReport(Period period, const protocol::ReportId& id) {
  database_.Execute("INSERT INTO report_ids VALUES (?, ?)", period, id);
  database_.Execute("UPDATE periods SET reports = reports + 1 WHERE period = ?", period);
}

void Store::CountUnmatched(Period period, const Fingerprint& fingerprint) {
  database_.Execute(
      "INSERT INTO unmatched VALUES (?, ?, 1) ON CONFLICT DO UPDATE SET reports = reports + 1",
      period, fingerprint.Encode());
}

std::optional<Bytes> Store::Sum(Period period, const protocol::Cohort& cohort) {
  return FirstBlob(
      database_.Query("SELECT sum FROM sums WHERE period = ? AND application = ? AND gpu = ?",
                      period, cohort.application, cohort.gpu.id()));
}

void Store::AdvanceSum(Period period, const protocol::Cohort& cohort, ByteView sum) {
  database_.Execute(
      "INSERT INTO sums VALUES (?, ?, ?, 1, ?)"
      " ON CONFLICT DO UPDATE SET reports = reports + 1, sum = excluded.sum",
      period, cohort.application, cohort.gpu.id(), sum);
}

std::optional<Period> Store::OldestOpenPeriod() {
  return database_.QueryInteger("SELECT min(period) FROM periods WHERE release IS NULL");
}

std::optional<Period> Store::LastClosedPeriod() {
  return database_.QueryInteger(
      "SELECT period FROM periods WHERE typeof(release) = 'blob' ORDER BY period DESC LIMIT 1");
}

std::map<protocol::Cohort, int64_t> Store::ReportsByCohort(Period period) {
  db::Rows rows =
      database_.Query("SELECT application, gpu, reports FROM sums WHERE period = ?", period);
  std::map<protocol::Cohort, int64_t> reports;
  while (rows.Next()) {
    const auto gpu = profile::GpuModel::FromId(static_cast<uint16_t>(rows.Integer(1)));
    reports[{protocol::ToApplicationId(rows.Blob(0)), gpu}] = rows.Integer(2);
  }
  return reports;
}

privacy::UnmatchedCounts Store::Unmatched(Period period) {
  db::Rows rows =
      database_.Query("SELECT fingerprint, reports FROM unmatched WHERE period = ?", period);
  privacy::UnmatchedCounts counts;
  while (rows.Next()) counts[Fingerprint::Decode(rows.Blob(0))] = rows.Integer(1);
  return counts;
}

void Store::Close(Period period, ByteView release) {
  database_.Execute("UPDATE periods SET release = ? WHERE period = ?", release, period);
  database_.Execute(
      "UPDATE catalog SET last_seen = ?1 WHERE discovered"
      " AND application IN (SELECT application FROM sums WHERE period = ?1)",
      period);
  database_.Execute("DELETE FROM spent_tokens WHERE period = ?", period);
  database_.Execute("DELETE FROM report_ids WHERE period = ?", period);
  database_.Execute("DELETE FROM unmatched WHERE period = ?", period);
  database_.Execute("DELETE FROM sums WHERE period = ?", period);
}

int64_t Store::EraseReleasesBefore(Period period) {
  const int64_t releases = database_.Execute(
      "UPDATE periods SET release = x'', reports = 0 WHERE period < ? AND length(release) > 0",
      period);
  database_.Execute("DELETE FROM periods WHERE period < min(?, ?) AND release IS NOT NULL", period,
                    LastClosedPeriod().value_or(0));
  return releases;
}

std::optional<Bytes> Store::ReleaseAfter(Period period) {
  return FirstBlob(
      database_.Query("SELECT release FROM periods WHERE period > ? AND length(release) > 0 ORDER "
                      "BY period LIMIT 1",
                      period));
}

}  // namespace penrose::aggregator
