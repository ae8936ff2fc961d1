#include "fleet/roles/issuer/store.h"

#include "common/base/text.h"

namespace penrose::issuer {
namespace {

using protocol::Period;

constexpr auto kMigrations = std::to_array<std::string_view>({R"sql(
  CREATE TABLE owner (id BLOB NOT NULL) STRICT;
  CREATE TABLE enrolments (
    name TEXT PRIMARY KEY, gpus INTEGER NOT NULL, revoked INTEGER NOT NULL,
    digest BLOB NOT NULL UNIQUE) STRICT;
  CREATE TABLE revoked_keys (digest BLOB PRIMARY KEY) STRICT, WITHOUT ROWID;
  CREATE TABLE keys (period INTEGER PRIMARY KEY, key BLOB NOT NULL) STRICT;
  CREATE TABLE requests (
    period INTEGER, name TEXT, digest BLOB, PRIMARY KEY (period, name, digest))
    STRICT, WITHOUT ROWID;
  CREATE TABLE issued (
    period INTEGER, name TEXT, tokens INTEGER NOT NULL, PRIMARY KEY (period, name))
    STRICT, WITHOUT ROWID;
)sql"});

// "PNRI"
constexpr db::Schema kSchema = {"issuer", 0x504E5249, kMigrations};

Enrolment EnrolmentIn(const db::Rows& row) {
  return {std::string(row.Text(0)), row.Integer(1), row.Integer(2) != 0};
}

void RequireChanged(int64_t rows, const std::string& name) {
  if (rows == 0)
    Fail("there is no enrolment \"{}\"; `penrose enrolment list` shows them", Excerpt(name));
}

}  // namespace

Store::Store(const Path& path, const protocol::TaskId& task)
    : database_(db::Sqlite::Open(path, kSchema)) {
  if (!db::BindToOwner(database_, task))
    Fail("{} holds the enrolments of another task", path.string());
}

void Store::Enrol(const std::string& name, int64_t gpus, ByteView key) {
  RequireName("an enrolment", name);
  if (database_.Execute("INSERT INTO enrolments VALUES (?1, ?2, 0, ?3) ON CONFLICT (name)"
                        " DO UPDATE SET gpus = ?2, revoked = 0, digest = ?3 WHERE revoked",
                        name, gpus, crypto::Sha256(key)) == 0)
    Fail("\"{}\" is enrolled already; to give it a new key, revoke it first", name);
}

void Store::SetQuota(const std::string& name, int64_t gpus) {
  RequireChanged(database_.Execute("UPDATE enrolments SET gpus = ? WHERE name = ?", gpus, name),
                 name);
}

void Store::Revoke(const std::string& name) {
  db::Transaction transaction(database_);
  database_.Execute(
      "INSERT OR IGNORE INTO revoked_keys SELECT digest FROM enrolments WHERE name = ?", name);
  RequireChanged(database_.Execute("UPDATE enrolments SET revoked = 1 WHERE name = ?", name), name);
  transaction.Commit();
}

std::vector<Enrolment> Store::Enrolments() {
  std::vector<Enrolment> enrolments;
  for (db::Rows rows = database_.Query("SELECT name, gpus, revoked FROM enrolments ORDER BY name");
       rows.Next();)
    enrolments.push_back(EnrolmentIn(rows));
  return enrolments;
}

std::optional<Enrolment> Store::Find(ByteView key) {
  const crypto::Digest digest = crypto::Sha256(key);
  db::Rows rows =
      database_.Query("SELECT name, gpus, revoked FROM enrolments WHERE digest = ?", digest);
  return rows.Next() ? std::optional(EnrolmentIn(rows)) : std::nullopt;
}

int64_t Store::Inherit(Store& predecessor, Quotas quotas) {
  db::Transaction transaction(database_);
  for (db::Rows rows = predecessor.database_.Query("SELECT digest FROM revoked_keys"); rows.Next();)
    database_.Execute("INSERT OR IGNORE INTO revoked_keys VALUES (?)", rows.Blob(0));
  int64_t changed = database_.Execute(
      "UPDATE enrolments SET revoked = 1 WHERE NOT revoked AND digest IN revoked_keys");
  for (db::Rows rows = predecessor.database_.Query("SELECT name, gpus, digest FROM enrolments");
       rows.Next();) {
    changed += database_.Execute(
        "INSERT INTO enrolments VALUES (?1, ?2, ?3 IN revoked_keys, ?3) ON CONFLICT (name)"
        " DO UPDATE SET gpus = ?2, revoked = 0, digest = ?3"
        " WHERE NOT excluded.revoked AND (revoked OR (?4 AND digest = ?3 AND gpus > ?2))",
        rows.Text(0), rows.Integer(1), rows.Blob(2), int64_t{quotas == Quotas::kLower});
  }
  transaction.Commit();
  return changed;
}

std::optional<SecretBytes> Store::PrivateKey(Period period) {
  db::Rows rows = database_.Query("SELECT key FROM keys WHERE period = ?", period);
  if (!rows.Next()) return std::nullopt;
  return SecretBytes(ToBytes(rows.Blob(0)));
}

// Another process on this database may have been first.
void Store::AddPrivateKey(Period period, ByteView key) {
  database_.Execute("INSERT OR IGNORE INTO keys VALUES (?, ?)", period, key);
}

int64_t Store::CountIssued(const std::string& name, Period period) {
  return database_
      .QueryInteger("SELECT tokens FROM issued WHERE period = ? AND name = ?", period, name)
      .value_or(0);
}

bool Store::WasIssued(const std::string& name, Period period, const crypto::Digest& request) {
  return database_
      .QueryInteger("SELECT 1 FROM requests WHERE period = ? AND name = ? AND digest = ?", period,
                    name, request)
      .has_value();
}

void Store::AddIssued(const std::string& name, Period period, const crypto::Digest& request) {
  database_.Execute("INSERT INTO requests VALUES (?, ?, ?)", period, name, request);
  database_.Execute(
      "INSERT INTO issued VALUES (?, ?, 1) ON CONFLICT DO UPDATE SET tokens = tokens + 1", period,
      name);
}

void Store::EraseBefore(Period period) {
  int64_t erased = 0;
  for (const std::string_view table : {"keys", "requests", "issued"})
    erased += database_.Execute(fmt::format("DELETE FROM {} WHERE period < ?", table), period);
  if (erased > 0) database_.EraseHistory();
}

}  // namespace penrose::issuer
