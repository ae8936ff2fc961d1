#include "fleet/roles/aggregator/store.h"

#include <set>

namespace penrose::aggregator {
namespace {

using db::Rows;
using db::Values;
using profile::Fingerprint;
using protocol::CatalogEntry;
using protocol::Period;

int64_t AsColumn(Origin origin) { return origin == Origin::kDiscovered ? 1 : 0; }

Values KeyOf(Period period, int64_t lane, const privacy::Subcohort& subcohort) {
  return {period, subcohort.cohort.application, subcohort.cohort.gpu.id(), lane,
          int64_t{subcohort.reach}};
}

protocol::Level LevelIn(const Rows& row, int column) {
  const int64_t level = row.Integer(column);
  if (level < 0 || level > protocol::kLastLevel) Fail("a stored sum has the level {}", level);
  return static_cast<protocol::Level>(level);
}

// From the columns application, gpu and reach.
privacy::Subcohort SubcohortIn(const Rows& row) {
  return {{protocol::ToApplicationId(row.Blob(0)),
           profile::GpuModel::FromId(static_cast<uint16_t>(row.Integer(1)))},
          LevelIn(row, 2)};
}

}  // namespace

Revision Store::LatestRevision() {
  return database_->QueryInteger("SELECT max(coalesce(removed, added)) FROM catalog").value_or(0);
}

std::vector<CatalogEntry> Store::Catalog(Origin origin, Revision revision) {
  std::vector<CatalogEntry> entries;
  Rows rows = database_->Query(
      "SELECT application, fingerprint FROM catalog"
      " WHERE discovered = ?1 AND added <= ?2 AND (removed IS NULL OR removed > ?2)",
      AsColumn(origin), revision);
  while (rows.Next()) {
    entries.push_back({protocol::ToApplicationId(rows.Blob(0)), Fingerprint::Decode(rows.Blob(1))});
  }
  return entries;
}

void Store::AddToCatalog(std::span<const CatalogEntry> entries, Origin origin, Revision revision,
                         Period last_seen) {
  std::vector<Bytes> fingerprints;
  std::vector<Values> rows;
  for (const CatalogEntry& entry : entries) {
    rows.push_back({fingerprints.emplace_back(entry.fingerprint.Encode()), entry.application,
                    AsColumn(origin), revision, last_seen});
  }
  database_->RunEach("INSERT INTO catalog VALUES (?1, ?2, ?3, ?4, NULL, ?5)", rows, {});
}

void Store::RemoveFromCatalog(std::span<const CatalogEntry> entries, Revision revision) {
  std::vector<Bytes> fingerprints;
  std::vector<Values> rows;
  for (const CatalogEntry& entry : entries)
    rows.push_back(
        {revision, entry.application, fingerprints.emplace_back(entry.fingerprint.Encode())});
  database_->RunEach(
      "UPDATE catalog SET removed = ?1"
      " WHERE application = ?2 AND fingerprint = ?3 AND discovered = 0 AND removed IS NULL",
      rows, {});
}

int64_t Store::CountDiscovered() {
  return database_
      ->QueryInteger("SELECT count(*) FROM catalog WHERE discovered = 1 AND removed IS NULL")
      .value_or(0);
}

int64_t Store::InheritDiscovered(Store& predecessor, Period now) {
  std::vector<CatalogEntry> entries =
      predecessor.Catalog(Origin::kDiscovered, predecessor.LatestRevision());
  db::Transaction transaction = Begin(db::Access::kExclusive);
  std::set<Bytes> known;
  for (Rows rows = database_->Query("SELECT application FROM catalog WHERE discovered = 1");
       rows.Next();)
    known.insert(ToBytes(rows.Blob(0)));
  std::erase_if(entries,
                [&](const auto& entry) { return known.contains(ToBytes(entry.application)); });
  AddToCatalog(entries, Origin::kDiscovered, LatestRevision() + 1, now);
  transaction.Commit();
  return std::ssize(entries);
}

void Store::RenewDiscovered(const protocol::Release& release) {
  std::vector<Values> rows;
  for (const protocol::ReleasedSum& sum : release.sums)
    rows.push_back({release.period, sum.cohort.application});
  database_->RunEach("UPDATE catalog SET last_seen = ?1 WHERE discovered = 1 AND application = ?2",
                     rows, {});
}

int64_t Store::RetireDiscoveredBefore(Period period) {
  return database_->Execute(
      "UPDATE catalog SET removed = ?1 WHERE discovered = 1 AND removed IS NULL AND last_seen < ?2",
      LatestRevision() + 1, period);
}

// The rows stay, since the latest revision is read from them.
void Store::EraseUnusedEntries() {
  database_->Execute(
      "UPDATE catalog SET fingerprint = ?1, application = ?1 WHERE fingerprint != ?1"
      " AND removed <= (SELECT coalesce(min(catalog), ?2) FROM periods WHERE sealed = 0)",
      ByteView(), LatestRevision());
}

void Store::Open(Period period) {
  database_->Execute("INSERT INTO periods VALUES (?1, ?2, 0, NULL, 0, NULL) ON CONFLICT DO NOTHING",
                     period, LatestRevision());
}

std::optional<PeriodState> Store::StateOf(Period period) {
  Rows rows =
      database_->Query("SELECT catalog, reports, sealed FROM periods WHERE period = ?1", period);
  if (!rows.Next()) return std::nullopt;
  return PeriodState{rows.Integer(0), rows.Integer(1), rows.Integer(2) != 0};
}

// Says for each key whether the statement gave a row.
std::vector<bool> Store::RunForKeys(std::string_view sql, Period period,
                                    std::span<const ByteView> keys) {
  std::vector<Values> rows;
  for (const ByteView key : keys) rows.push_back({period, key});
  std::vector<bool> gave_row(keys.size());
  database_->RunEach(sql, rows, [&](size_t key, const Rows&) { gave_row[key] = true; });
  return gave_row;
}

std::vector<bool> Store::AddReportIds(Period period, std::span<const ByteView> ids) {
  return RunForKeys("INSERT INTO report_ids VALUES (?1, ?2) ON CONFLICT DO NOTHING RETURNING 1",
                    period, ids);
}

std::vector<bool> Store::Spend(Period period, std::span<const ByteView> nonces) {
  return RunForKeys("INSERT INTO spent_tokens VALUES (?1, ?2) ON CONFLICT DO NOTHING RETURNING 1",
                    period, nonces);
}

void Store::RemoveReportIds(Period period, std::span<const ByteView> ids) {
  RunForKeys("DELETE FROM report_ids WHERE period = ?1 AND id = ?2", period, ids);
}

void Store::CountUnmatched(Period period, const privacy::UnmatchedCounts& counts) {
  std::vector<Bytes> fingerprints;
  std::vector<Values> rows;
  for (size_t level = 0; level < counts.size(); ++level) {
    for (const auto& [fingerprint, reports] : counts.at(level)) {
      rows.push_back({protocol::kLadder.at(level).LastOf(period),
                      fingerprints.emplace_back(fingerprint.Encode()), reports,
                      static_cast<int64_t>(level)});
    }
  }
  database_->RunEach(
      "INSERT INTO unmatched VALUES (?1, ?2, ?3, ?4) ON CONFLICT (period, level, fingerprint)"
      " DO UPDATE SET reports = unmatched.reports + ?3",
      rows, {});
}

void Store::LoadSums(Period period, int64_t lane, std::span<PartialSum> sums) {
  std::vector<Values> keys;
  for (const PartialSum& sum : sums) keys.push_back(KeyOf(period, lane, sum.subcohort));
  database_->RunEach(
      "SELECT reports, sum, application_sum FROM partial_sums"
      " WHERE period = ?1 AND application = ?2 AND gpu = ?3 AND lane = ?4 AND reach = ?5",
      keys, [&](size_t i, const Rows& row) {
        sums[i].reports = row.Integer(0);
        sums[i].fleet = ToBytes(row.Blob(1));
        sums[i].application = ToBytes(row.Blob(2));
      });
}

void Store::SaveSums(Period period, int64_t lane, std::span<const PartialSum> sums) {
  std::vector<Values> rows;
  for (const PartialSum& sum : sums) {
    Values& row = rows.emplace_back(KeyOf(period, lane, sum.subcohort));
    row.insert(row.end(), {sum.reports, sum.fleet, sum.application});
  }
  database_->RunEach(
      "INSERT INTO partial_sums VALUES (?1, ?2, ?3, ?4, ?6, ?7, ?5, ?8)"
      " ON CONFLICT (period, application, gpu, lane, reach)"
      " DO UPDATE SET reports = ?6, sum = ?7, application_sum = ?8",
      rows, {});
}

void Store::AddMembers(const Members& members) {
  std::vector<Values> rows;
  for (const auto& [subcohort, list] : members) {
    const auto& [application, gpu] = subcohort.cohort;
    for (const auto& [period, id] : list)
      rows.push_back({period, application, gpu.id(), int64_t{subcohort.reach}, id});
  }
  database_->RunEach("INSERT INTO members VALUES (?1, ?2, ?3, ?4, ?5)", rows, {});
}

int64_t Store::CountReports(Period period, int64_t reports) {
  return database_
      ->QueryInteger(
          "UPDATE periods SET reports = reports + ?2 WHERE period = ?1 RETURNING reports", period,
          reports)
      .value_or(0);
}

std::optional<Period> Store::OldestOpenPeriod() {
  return database_->QueryInteger("SELECT min(period) FROM periods WHERE sealed = 0");
}

std::optional<Period> Store::LastSealedPeriod() {
  return database_->QueryInteger("SELECT max(period) FROM periods WHERE sealed = 1");
}

privacy::UnmatchedCounts Store::Unmatched(Period period) {
  privacy::UnmatchedCounts counts;
  Rows rows = database_->Query(
      "SELECT fingerprint, reports, level FROM unmatched WHERE period = ?1", period);
  while (rows.Next()) {
    counts.at(LevelIn(rows, 2))[Fingerprint::Decode(rows.Blob(0))] = rows.Integer(1);
  }
  return counts;
}

void Store::Seal(Period period) {
  database_->Execute("UPDATE periods SET sealed = 1 WHERE period = ?1", period);
  for (const std::string_view table : {"spent_tokens", "report_ids", "unmatched"})
    database_->Execute(fmt::format("DELETE FROM {} WHERE period <= ?1", table), period);
}

std::optional<Period> Store::OldestUnreleasedPeriod() {
  return database_->QueryInteger("SELECT min(period) FROM periods WHERE release IS NULL");
}

// Periods are released in their order.
std::optional<Period> Store::LastReleasedPeriod() {
  return database_->QueryInteger(
      "SELECT max(period) FROM periods WHERE sealed = 1"
      " AND period NOT IN (SELECT period FROM periods WHERE release IS NULL)");
}

PendingSums Store::Sums(Period period) {
  PendingSums pending;
  for (Rows rows = database_->Query("SELECT application, gpu, reach, reports, sum, application_sum"
                                    " FROM partial_sums WHERE period = ?1",
                                    period);
       rows.Next();) {
    pending.sums.push_back(
        {SubcohortIn(rows), rows.Integer(3), ToBytes(rows.Blob(4)), ToBytes(rows.Blob(5))});
  }
  for (Rows rows = database_->Query(
           "SELECT application, gpu, reach, id FROM members WHERE period = ?1", period);
       rows.Next();) {
    pending.members[SubcohortIn(rows)].push_back(
        {period, ToArray<sizeof(protocol::ReportId)>(rows.Blob(3), "a stored id")});
  }
  for (Rows rows = database_->Query("SELECT application, reach, level, reports, application_sum,"
                                    " members FROM carried_sums WHERE last_period >= ?1",
                                    period);
       rows.Next();) {
    const protocol::Cohort cohort{protocol::ToApplicationId(rows.Blob(0)),
                                  profile::GpuModel::Any()};
    pending.sums.push_back({.subcohort = {cohort, LevelIn(rows, 1), LevelIn(rows, 2)},
                            .reports = rows.Integer(3),
                            .application = ToBytes(rows.Blob(4))});
    pending.members[pending.sums.back().subcohort] = protocol::DecodeMembers(rows.Blob(5));
  }
  for (Rows rows =
           database_->Query("SELECT application, level, reports, periods, was_named FROM unreleased"
                            " WHERE last_period >= ?1",
                            period);
       rows.Next();) {
    pending.unreleased[{protocol::ToApplicationId(rows.Blob(0)), LevelIn(rows, 1)}] = {
        rows.Integer(2), rows.Integer(3), rows.Integer(4) != 0};
  }
  return pending;
}

void Store::Carry(Period period, const PendingSums& carried) {
  DropCarriedThrough(INT64_MAX);
  std::vector<Bytes> members;
  std::vector<Values> rows;
  for (const PartialSum& sum : carried.sums) {
    const auto& [cohort, reach, level] = sum.subcohort;
    rows.push_back({protocol::kLadder.at(level).LastOf(period), cohort.application, int64_t{level},
                    int64_t{reach}, sum.reports, sum.application,
                    members.emplace_back(EncodeMembers(carried.members.at(sum.subcohort)))});
  }
  database_->RunEach("INSERT INTO carried_sums VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)", rows, {});
  rows.clear();
  for (const auto& [key, count] : carried.unreleased) {
    rows.push_back({protocol::kLadder.at(key.second).LastOf(period), key.first, int64_t{key.second},
                    count.reports, count.periods, int64_t{count.was_named ? 1 : 0}});
  }
  database_->RunEach("INSERT INTO unreleased VALUES (?1, ?2, ?3, ?4, ?5, ?6)", rows, {});
}

void Store::DropCarriedThrough(Period period) {
  for (const std::string_view table : {"carried_sums", "unreleased"})
    database_->Execute(fmt::format("DELETE FROM {} WHERE last_period <= ?1", table), period);
}

bool Store::Release(Period period, ByteView release, ByteView share_request) {
  if (database_->Execute("UPDATE periods SET release = ?2, share_request = ?3"
                         " WHERE period = ?1 AND sealed = 1 AND release IS NULL",
                         period, release, share_request.empty() ? db::Value() : share_request) == 0)
    return false;
  for (const std::string_view table : {"partial_sums", "members"})
    database_->Execute(fmt::format("DELETE FROM {} WHERE period = ?1", table), period);
  return true;
}

std::optional<Draft> Store::OldestDraft() {
  Rows rows = database_->Query(
      "SELECT period, release, share_request FROM periods WHERE share_request IS NOT NULL"
      " ORDER BY period LIMIT 1");
  if (!rows.Next()) return std::nullopt;
  return Draft{rows.Integer(0), ToBytes(rows.Blob(1)), ToBytes(rows.Blob(2))};
}

bool Store::ReplaceDraft(Period period, ByteView release) {
  return database_->Execute(
             "UPDATE periods SET release = ?2, share_request = NULL"
             " WHERE period = ?1 AND share_request IS NOT NULL",
             period, release) > 0;
}

Period Store::LastEndedPeriod(Period open) {
  return database_
      ->QueryInteger("SELECT max(period) FROM periods WHERE period < ?1 OR sealed = 1", open)
      .value_or(-1);
}

int64_t Store::AbandonThrough(Period period, Period open) {
  DropCarriedThrough(std::max(period, open - 1));
  if (period < 0) return 0;
  Open(period);
  int64_t reports = 0;
  while (true) {
    const Period oldest = OldestUnreleasedPeriod().value_or(period + 1);
    if (oldest > period) return reports;
    reports += StateOf(oldest).value_or(PeriodState()).reports;
    Seal(oldest);
    Release(oldest, {});
  }
}

std::optional<std::pair<Period, Bytes>> Store::ReleaseAfter(Period period) {
  Rows rows = database_->Query(
      "SELECT period, release FROM periods WHERE period > ?1 AND length(release) > 0"
      " AND share_request IS NULL ORDER BY period LIMIT 1",
      period);
  if (!rows.Next()) return std::nullopt;
  return std::pair(rows.Integer(0), ToBytes(rows.Blob(1)));
}

int64_t Store::EraseReleasesBefore(Period period) {
  const int64_t releases = database_->Execute(
      "UPDATE periods SET release = ?2, share_request = NULL, reports = 0"
      " WHERE period < ?1 AND length(release) > 0",
      period, ByteView());
  database_->Execute("DELETE FROM periods WHERE period < ?1 AND release IS NOT NULL",
                     std::min(period, LastReleasedPeriod().value_or(0)));
  return releases;
}

}  // namespace penrose::aggregator
