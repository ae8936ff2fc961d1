#include "fleet/roles/collector/store.h"

#include <set>

#include "common/base/text.h"
#include "common/crypto/hash.h"

namespace penrose::collector {
namespace {

using protocol::ApplicationId;
using protocol::Period;

constexpr auto kMigrations = std::to_array<std::string_view>({R"sql(
  CREATE TABLE owner (id BLOB NOT NULL) STRICT;
  CREATE TABLE applications (id BLOB PRIMARY KEY, name TEXT NOT NULL) STRICT;
  CREATE INDEX applications_by_name ON applications (name);
  CREATE TABLE fingerprints (fingerprint BLOB PRIMARY KEY, application BLOB NOT NULL) STRICT;
  CREATE INDEX fingerprints_by_application ON fingerprints (application);
  CREATE TABLE periods (period INTEGER PRIMARY KEY) STRICT;
  CREATE TABLE results (
    period INTEGER NOT NULL, application BLOB NOT NULL, gpu INTEGER NOT NULL,
    reports INTEGER NOT NULL, sums BLOB NOT NULL, quarantine TEXT NOT NULL) STRICT;
  CREATE INDEX results_by_period ON results (period);
)sql",
                                                              R"sql(
  -- The task that an inherited result is of.
  ALTER TABLE results ADD COLUMN origin BLOB;
)sql",
                                                              R"sql(
  ALTER TABLE results ADD COLUMN application_sums BLOB NOT NULL DEFAULT x'';
  ALTER TABLE results ADD COLUMN level INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE results ADD COLUMN stands_for INTEGER NOT NULL DEFAULT 0;
)sql",
                                                              R"sql(
  CREATE TABLE former_names (name TEXT PRIMARY KEY, application BLOB NOT NULL) STRICT;
)sql"});

// "PNRC"
constexpr db::Schema kSchema = {"collector", 0x504E5243, kMigrations};

Bytes EncodeSums(const profile::Profile& sums) {
  ByteWriter out;
  for (const int64_t sum : sums) out.Put(static_cast<uint64_t>(sum));
  return out.Finish();
}

profile::Profile DecodeSums(ByteView blob) {
  profile::Profile sums;
  for (ByteReader in(blob, "a stored result"); !in.empty();)
    sums.push_back(static_cast<int64_t>(in.Take<uint64_t>()));
  return sums;
}

}  // namespace

void ValidateName(std::string_view name) {
  RequireName("an application", name);
  if (protocol::IsDefaultName(name)) Fail("the name \"{}\" is reserved", name);
}

Store::Store(const Path& path, const protocol::TaskId& task)
    : database_(db::Sqlite::Open(path, kSchema)) {
  if (!db::BindToOwner(database_, task))
    Fail("{} holds the results of another task", path.string());
}

void Store::AddFingerprints(const std::string& name,
                            std::span<const profile::Fingerprint> fingerprints, Random& random) {
  db::Transaction transaction(database_);
  ApplicationId id = random.DrawArray<sizeof(ApplicationId)>();
  if (db::Rows rows =
          database_.Query("SELECT id FROM applications WHERE name = ? ORDER BY rowid", name);
      rows.Next()) {
    id = protocol::ToApplicationId(rows.Blob(0));
  } else {
    ValidateName(name);
  }
  database_.Execute("INSERT OR IGNORE INTO applications VALUES (?, ?)", id, name);
  for (const profile::Fingerprint& fingerprint : fingerprints) {
    db::Rows owner = database_.Query(
        "SELECT name FROM fingerprints JOIN applications ON id = application WHERE fingerprint = ? "
        "AND name != ?",
        fingerprint.Encode(), name);
    if (owner.Next()) {
      Fail("a trace has the very fingerprint of \"{}\"; rename or remove that instead",
           owner.Text(0));
    }
    database_.Execute("INSERT OR IGNORE INTO fingerprints VALUES (?, ?)", fingerprint.Encode(), id);
  }
  transaction.Commit();
}

void Store::RequireApplication(const std::string& name) {
  if (!database_.QueryInteger("SELECT 1 FROM applications WHERE name = ?", name)) {
    Fail("the catalog has no application \"{}\"; `penrose catalog list` shows them", Excerpt(name));
  }
}

void Store::Rename(const std::string& name, const std::string& new_name) {
  ValidateName(new_name);
  RequireApplication(name);
  db::Transaction transaction(database_);
  database_.Execute(
      "INSERT OR REPLACE INTO former_names SELECT name, id FROM applications WHERE name = ?", name);
  database_.Execute("UPDATE applications SET name = ? WHERE name = ?", new_name, name);
  transaction.Commit();
}

int64_t Store::RemoveFingerprints(const std::string& name) {
  RequireApplication(name);
  db::Transaction transaction(database_);
  const int64_t removed = database_.Execute(
      "DELETE FROM fingerprints WHERE application IN (SELECT id FROM applications WHERE name = ?)",
      name);
  if (removed == 0) {
    Fail(
        "no fingerprints were added under \"{}\"; a discovered application's stay with the "
        "aggregator",
        name);
  }
  database_.Execute(
      "DELETE FROM applications WHERE name = ? AND id NOT IN (SELECT application FROM results)",
      name);
  transaction.Commit();
  return removed;
}

std::vector<Application> Store::Applications() {
  db::Rows rows = database_.Query(
      "SELECT id, name, (SELECT count(*) FROM fingerprints WHERE application = id)"
      " FROM applications ORDER BY name, id");
  std::vector<Application> applications;
  while (rows.Next()) {
    applications.push_back(
        {protocol::ToApplicationId(rows.Blob(0)), std::string(rows.Text(1)), rows.Integer(2)});
  }
  return applications;
}

std::map<ApplicationId, std::string> Store::Names() {
  std::map<ApplicationId, std::string> names;
  for (Application& application : Applications())
    names[application.id] = std::move(application.name);
  return names;
}

std::map<std::string, std::string> Store::FormerNames() {
  db::Rows rows = database_.Query(
      "SELECT former.name, now.name FROM former_names former JOIN applications now"
      " ON id = application WHERE former.name NOT IN (SELECT name FROM applications)");
  std::map<std::string, std::string> names;
  while (rows.Next()) names.emplace(rows.Text(0), rows.Text(1));
  return names;
}

std::vector<protocol::CatalogEntry> Store::Catalog() {
  db::Rows rows =
      database_.Query("SELECT application, fingerprint FROM fingerprints ORDER BY fingerprint");
  std::vector<protocol::CatalogEntry> entries;
  while (rows.Next()) {
    entries.push_back(
        {protocol::ToApplicationId(rows.Blob(0)), profile::Fingerprint::Decode(rows.Blob(1))});
  }
  return entries;
}

void Store::AddPeriod(Period period, std::span<const CohortResult> results) {
  db::Transaction transaction(database_);
  if (database_.Execute("INSERT OR IGNORE INTO periods VALUES (?)", period) == 0) return;
  for (const CohortResult& result : results) {
    const ApplicationId& id = result.cohort.application;
    if (!protocol::IsReserved(id))
      database_.Execute("INSERT OR IGNORE INTO applications VALUES (?, ?)", id,
                        protocol::DefaultName(id));
    database_.Execute("INSERT INTO results VALUES (?, ?, ?, ?, ?, ?, NULL, ?, ?, ?)", period, id,
                      result.cohort.gpu.id(), result.reports, EncodeSums(result.sums),
                      result.quarantine, EncodeSums(result.application_sums), int64_t{result.level},
                      result.stands_for);
  }
  transaction.Commit();
}

std::vector<Period> Store::Periods() {
  db::Rows rows = database_.Query("SELECT DISTINCT period FROM results ORDER BY period");
  std::vector<Period> periods;
  while (rows.Next()) periods.push_back(rows.Integer(0));
  return periods;
}

std::string Store::Revision() {
  db::Rows rows = database_.Query(
      "SELECT (SELECT count(*) FROM results) || ' ' || coalesce((SELECT max(period) FROM results), "
      "'')"
      " || coalesce((SELECT group_concat(char(10) || hex(id) || name) FROM applications), '')");
  rows.Next();
  return protocol::ShortId(crypto::Sha256(rows.Blob(0)));
}

std::optional<Period> Store::LastPeriod() {
  return database_.QueryInteger("SELECT max(period) FROM periods");
}

int64_t Store::EraseResultsBefore(Period period) {
  int64_t erased = 0;
  for (size_t level = 0; level < protocol::kLadder.size(); ++level) {
    erased += database_.Execute("DELETE FROM results WHERE level = ? AND period < ?",
                                static_cast<int64_t>(level),
                                period + protocol::kLadder.at(level).periods - 1);
  }
  if (erased > 0) database_.EraseHistory();
  return erased;
}

int64_t Store::InheritCatalog(Store& predecessor, bool takes_fingerprints) {
  db::Transaction transaction(database_);
  int64_t changed = 0;
  // A discovered application may have had results here before its name came over.
  for (const Application& application : predecessor.Applications()) {
    changed += database_.Execute(
        "INSERT INTO applications VALUES (?1, ?2) ON CONFLICT"
        " DO UPDATE SET name = ?2 WHERE name = ?3 AND ?2 != ?3",
        application.id, application.name, protocol::DefaultName(application.id));
  }
  for (db::Rows rows = predecessor.database_.Query("SELECT name, application FROM former_names");
       rows.Next();)
    database_.Execute("INSERT OR IGNORE INTO former_names VALUES (?, ?)", rows.Text(0),
                      rows.Blob(1));
  for (const protocol::CatalogEntry& entry : predecessor.Catalog()) {
    if (!takes_fingerprints) break;
    changed += database_.Execute("INSERT OR IGNORE INTO fingerprints VALUES (?, ?)",
                                 entry.fingerprint.Encode(), entry.application);
  }
  transaction.Commit();
  return changed;
}

int64_t Store::InheritResults(Store& predecessor) {
  db::Transaction transaction(database_);
  std::set<std::pair<Period, Bytes>> added;
  for (db::Rows rows =
           predecessor.database_.Query("SELECT period, application, gpu, reports, sums, quarantine,"
                                       " coalesce(origin, (SELECT id FROM owner)),"
                                       " application_sums, level, stands_for FROM results");
       rows.Next();) {
    const std::pair release(rows.Integer(0), ToBytes(rows.Blob(6)));
    if (!added.contains(release) &&
        database_.QueryInteger("SELECT 1 FROM results WHERE period = ?"
                               " AND coalesce(origin, (SELECT id FROM owner)) = ?",
                               release.first, release.second))
      continue;
    added.insert(release);
    database_.Execute("INSERT INTO results VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", release.first,
                      rows.Blob(1), rows.Integer(2), rows.Integer(3), rows.Blob(4), rows.Text(5),
                      release.second, rows.Blob(7), rows.Integer(8), rows.Integer(9));
  }
  transaction.Commit();
  return std::ssize(added);
}

std::vector<CohortResult> Store::ResultsOf(Period period) {
  db::Rows rows = database_.Query(
      "SELECT application, gpu, reports, sums, quarantine, application_sums, level, stands_for"
      " FROM results WHERE period = ?",
      period);
  std::vector<CohortResult> results;
  while (rows.Next()) {
    if (rows.Integer(6) < 0 || rows.Integer(6) > protocol::kLastLevel)
      Fail("a stored result of period {} is damaged", period);
    results.push_back(
        {.period = period,
         .cohort = {protocol::ToApplicationId(rows.Blob(0)),
                    profile::GpuModel::FromId(static_cast<uint16_t>(rows.Integer(1)))},
         .reports = rows.Integer(2),
         .sums = DecodeSums(rows.Blob(3)),
         .quarantine = std::string(rows.Text(4)),
         .application_sums = DecodeSums(rows.Blob(5)),
         .level = static_cast<protocol::Level>(rows.Integer(6)),
         .stands_for = rows.Integer(7)});
  }
  return results;
}

}  // namespace penrose::collector
