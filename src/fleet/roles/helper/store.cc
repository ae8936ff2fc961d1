#include "fleet/roles/helper/store.h"

namespace penrose::helper {
namespace {

using db::Rows;
using db::Values;
using protocol::kLadder;
using protocol::Period;

// WITHOUT ROWID orders rows by their content, which hides the order of arrival.
constexpr auto kSqliteMigrations = std::to_array<std::string_view>({R"sql(
  CREATE TABLE owner (id BLOB NOT NULL) STRICT;
  CREATE TABLE reports (
    period INTEGER, id BLOB, reach INTEGER NOT NULL, nonce BLOB NOT NULL, digest BLOB NOT NULL,
    fleet_seed BLOB NOT NULL, application_seed BLOB NOT NULL,
    PRIMARY KEY (period, id), UNIQUE (period, nonce)) STRICT, WITHOUT ROWID;
  CREATE TABLE carried (
    period INTEGER, id BLOB, reach INTEGER NOT NULL, application_seed BLOB NOT NULL,
    PRIMARY KEY (period, id)) STRICT, WITHOUT ROWID;
  CREATE TABLE closing (
    period INTEGER NOT NULL, request_digest BLOB NOT NULL, answer BLOB NOT NULL) STRICT;
)sql"});

constexpr auto kPostgresMigrations = std::to_array<std::string_view>({R"sql(
  CREATE TABLE owner (id BYTEA PRIMARY KEY);
  CREATE TABLE reports (
    period BIGINT, id BYTEA, reach BIGINT NOT NULL, nonce BYTEA NOT NULL, digest BYTEA NOT NULL,
    fleet_seed BYTEA NOT NULL, application_seed BYTEA NOT NULL,
    PRIMARY KEY (period, id), UNIQUE (period, nonce));
  CREATE TABLE carried (
    period BIGINT, id BYTEA, reach BIGINT NOT NULL, application_seed BYTEA NOT NULL,
    PRIMARY KEY (period, id));
  CREATE TABLE closing (
    period BIGINT NOT NULL, request_digest BYTEA NOT NULL, answer BYTEA NOT NULL)
)sql"});

constexpr auto kTables = std::to_array<storage::Table>({
    {"reports", "period, id, reach, nonce, digest, fleet_seed, application_seed"},
    {"carried", "period, id, reach, application_seed"},
    {"closing", "period, request_digest, answer"},
});

// "PNRH" and "PNRJ"
constexpr storage::Format kFormat = {
    {{"helper", 0x504E5248, kSqliteMigrations}, kPostgresMigrations},
    {"helper's backup", 0x504E524A, kSqliteMigrations},
    kTables};

std::vector<Values> KeysOf(std::span<const protocol::ReportKey> members) {
  std::vector<Values> keys;
  for (const auto& [period, id] : members) keys.push_back({period, id});
  return keys;
}

}  // namespace

const storage::Format& StoreFormat() { return kFormat; }

int64_t Store::CountReports() {
  return database_
      ->QueryInteger("SELECT (SELECT count(*) FROM reports) + (SELECT count(*) FROM carried)")
      .value_or(0);
}

bool Store::IsEmpty() { return CountReports() == 0 && LastClosing().answer.empty(); }

std::vector<Verdict> Store::Add(std::span<const VerifiedReport> reports) {
  const Period closed = LastClosedPeriod();
  std::vector verdicts(reports.size(), Verdict::kPeriodClosed);
  std::vector<size_t> timely;
  std::vector<Values> rows;
  for (size_t i = 0; i < reports.size(); ++i) {
    const auto& [member, reach, nonce, digest, seeds] = reports[i];
    if (member.period <= closed) continue;
    verdicts[i] = Verdict::kTokenSpent;
    timely.push_back(i);
    rows.push_back(
        {member.period, member.id, int64_t{reach}, nonce, digest, seeds.fleet, seeds.application});
  }
  database_->RunEach(
      "INSERT INTO reports VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7) ON CONFLICT DO NOTHING RETURNING 1",
      rows, [&](size_t n, const Rows&) { verdicts[timely[n]] = Verdict::kStored; });

  // A report that was not stored, and whose id is free, has met a spent token.
  std::erase_if(timely, [&](size_t i) { return verdicts[i] == Verdict::kStored; });
  rows.clear();
  for (const size_t i : timely) rows.push_back({reports[i].member.period, reports[i].member.id});
  database_->RunEach("SELECT digest FROM reports WHERE period = ?1 AND id = ?2", rows,
                     [&](size_t n, const Rows& row) {
                       verdicts[timely[n]] =
                           std::ranges::equal(row.Blob(0), reports[timely[n]].digest)
                               ? Verdict::kRepeated
                               : Verdict::kIdTaken;
                     });
  return verdicts;
}

std::vector<std::optional<HeldPart>> Store::PartsOf(const protocol::Batch& batch) {
  std::vector<std::optional<HeldPart>> parts(batch.members.size());
  database_->RunEach(
      batch.part == protocol::Part::kFleet
          ? "SELECT reach, fleet_seed FROM reports WHERE period = ?1 AND id = ?2"
          : "SELECT reach, application_seed FROM reports WHERE period = ?1 AND id = ?2 UNION ALL"
            " SELECT reach, application_seed FROM carried WHERE period = ?1 AND id = ?2",
      KeysOf(batch.members), [&](size_t i, const Rows& row) {
        parts[i] = {static_cast<protocol::Level>(row.Integer(0)), ToBytes(row.Blob(1))};
      });
  return parts;
}

Period Store::LastClosedPeriod() {
  return database_->QueryInteger("SELECT period FROM closing").value_or(-1);
}

Closing Store::LastClosing() {
  Rows rows = database_->Query("SELECT period, request_digest, answer FROM closing");
  if (!rows.Next()) return {};
  return {rows.Integer(0), ToBytes(rows.Blob(1)), ToBytes(rows.Blob(2))};
}

void Store::Close(const Closing& closing, std::span<const protocol::ReportKey> spent) {
  database_->Execute("DELETE FROM closing");
  database_->Execute("INSERT INTO closing VALUES (?1, ?2, ?3)", closing.period,
                     closing.request_digest, closing.answer);
  database_->Execute(
      "INSERT INTO carried SELECT period, id, reach, application_seed FROM reports"
      " WHERE period <= ?1 AND reach > 0",
      closing.period);
  database_->Execute("DELETE FROM reports WHERE period <= ?1", closing.period);
  database_->RunEach("DELETE FROM carried WHERE period = ?1 AND id = ?2", KeysOf(spent), {});
  for (size_t reach = 1; reach < kLadder.size(); ++reach) {
    database_->Execute("DELETE FROM carried WHERE reach = ?1 AND period < ?2",
                       static_cast<int64_t>(reach), kLadder.at(reach).FirstOf(closing.period + 1));
  }
}

// A part can be released whenever one of its buckets ends.
int64_t Store::AbandonThrough(Period period) {
  const Period closed = LastClosedPeriod();
  if (period <= closed) return 0;
  const int64_t before = CountReports();
  Close({period}, {});
  for (const protocol::Bucket& bucket : kLadder) {
    database_->Execute("DELETE FROM carried WHERE period >= ?1 AND period < ?2",
                       bucket.FirstOf(closed + 1), bucket.FirstOf(period + 1));
  }
  return before - CountReports();
}

}  // namespace penrose::helper
