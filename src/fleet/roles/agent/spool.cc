#include "fleet/roles/agent/spool.h"

#include <bit>

#include "fleet/privacy/reach.h"

namespace penrose::agent {
namespace {

constexpr auto kMigrations = std::to_array<std::string_view>({R"(
CREATE TABLE reports(
  task BLOB NOT NULL, gpu TEXT NOT NULL, period INTEGER NOT NULL,
  state TEXT NOT NULL, time_ns INTEGER NOT NULL, attempts INTEGER NOT NULL, problem TEXT NOT NULL,
  active_ns INTEGER NOT NULL, command TEXT NOT NULL, model INTEGER NOT NULL,
  fingerprint BLOB NOT NULL, profile BLOB NOT NULL, sealed BLOB,
  UNIQUE(task, gpu, period));
CREATE INDEX reports_by_state ON reports(state, time_ns);
)",
                                                              R"(
ALTER TABLE reports ADD COLUMN uid INTEGER NOT NULL DEFAULT -1;
ALTER TABLE reports ADD COLUMN surroundings TEXT NOT NULL DEFAULT '';
ALTER TABLE reports ADD COLUMN job INTEGER NOT NULL DEFAULT 0;
ALTER TABLE reports ADD COLUMN rank INTEGER NOT NULL DEFAULT 0;
-- rho and delta are the bits of doubles.
CREATE TABLE spending(
  task BLOB NOT NULL, gpu TEXT NOT NULL, since INTEGER NOT NULL, last_period INTEGER NOT NULL,
  reports INTEGER NOT NULL, rho INTEGER NOT NULL, delta INTEGER NOT NULL, UNIQUE(task, gpu));
)",
                                                              R"(
ALTER TABLE reports ADD COLUMN reach INTEGER NOT NULL DEFAULT 0;
-- Apart from the reports, which a machine with many GPUs prunes sooner.
CREATE TABLE carried(
  task BLOB NOT NULL, gpu TEXT NOT NULL, period INTEGER NOT NULL, reach INTEGER NOT NULL,
  fingerprint BLOB NOT NULL, expires INTEGER NOT NULL, UNIQUE(task, gpu, period));
)"});
constexpr db::Schema kSchema{"agent", 0x50454E47, kMigrations};

constexpr std::string_view kColumns =
    "gpu, period, state, time_ns, attempts, problem, active_ns, command, model, fingerprint, "
    "profile, sealed, uid, surroundings, job, rank, reach";

Bytes EncodeSlots(const profile::Profile& slots) {
  ByteWriter writer;
  for (const int64_t slot : slots) writer.Put(static_cast<uint32_t>(slot));
  return writer.Finish();
}

profile::Profile DecodeSlots(ByteView bytes) {
  profile::Profile slots;
  for (ByteReader reader(bytes, "a spooled profile"); !reader.empty();)
    slots.push_back(reader.Take<uint32_t>());
  return slots;
}

}  // namespace

Spool::Spool(const Path& file, const protocol::TaskId& task, int64_t max_log_entries)
    : database_(db::Sqlite::Open(file, kSchema)), task_(task), max_log_entries_(max_log_entries) {}

bool Spool::Write(const SpooledReport& report, bool may_replace_any) {
  const std::scoped_lock lock(mutex_);
  const ByteView task = task_;
  const profile::Observation& observation = report.draft.observation;
  const Identity& identity = report.draft.identity;
  db::Transaction transaction(database_);
  if (!may_replace_any &&
      database_.QueryInteger(
          "SELECT 1 FROM reports WHERE task = ? AND gpu = ? AND period = ? AND state != 'draft'",
          task, report.gpu_uuid, report.period))
    return false;
  database_.Execute(
      fmt::format("REPLACE INTO reports(task, {}) VALUES(?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?)",
                  kColumns),
      task, report.gpu_uuid, report.period, report.state, report.time_ns, report.attempts,
      report.problem, report.draft.active_ns, identity.command, int64_t{observation.gpu.id()},
      ByteView(observation.fingerprint.Encode()), ByteView(EncodeSlots(observation.profile)),
      ByteView(report.sealed), identity.user ? int64_t{*identity.user} : -1, identity.surroundings,
      static_cast<int64_t>(report.draft.job), report.draft.rank, int64_t{report.reach});
  // Another task's pending reports can no longer be sent, and age with the log.
  database_.Execute(
      "DELETE FROM reports WHERE rowid <= (SELECT rowid FROM reports ORDER BY rowid DESC LIMIT 1 "
      "OFFSET ?)"
      " AND (task != ? OR state NOT IN ('draft', 'waiting'))",
      max_log_entries_, task);
  transaction.Commit();
  return true;
}

bool Spool::Save(const SpooledReport& report) { return Write(report, false); }

void Spool::Update(const SpooledReport& report) { Write(report, true); }

// The loss depends on how many of the reports can have been carried, and so on their span too.
void Spool::Spend(const SpooledReport& report, const protocol::TaskParameters& task) {
  const std::scoped_lock lock(mutex_);
  database_.Execute("DELETE FROM carried WHERE expires < ?", report.period * task.period_seconds);
  int64_t reports = 1;
  protocol::Period first = report.period;
  protocol::Period last = report.period;
  if (db::Rows row = database_.Query(
          "SELECT reports, since, last_period FROM spending WHERE task = ? AND gpu = ?", task_,
          report.gpu_uuid);
      row.Next()) {
    if (row.Integer(2) == report.period) return;
    reports += row.Integer(0);
    first = std::min(first, row.Integer(1) / task.period_seconds);
    last = std::max(last, row.Integer(2));
  }
  const privacy::Loss loss = privacy::LossOf(task, reports, last - first + 1);
  const auto mean = [&](double total) {
    return std::bit_cast<int64_t>(total / static_cast<double>(reports));
  };
  database_.Execute("REPLACE INTO spending VALUES(?, ?, ?, ?, ?, ?, ?)", task_, report.gpu_uuid,
                    first * task.period_seconds, last, reports, mean(loss.rho), mean(loss.delta));
}

protocol::Level Spool::TakeReach(const SpooledReport& report, const protocol::Task& task) {
  const std::scoped_lock lock(mutex_);
  db::Transaction transaction(database_);
  std::vector<privacy::CarriedReport> others;
  for (db::Rows rows = database_.Query("SELECT period, reach, fingerprint FROM carried WHERE task "
                                       "= ? AND gpu = ? AND period != ?",
                                       task_, report.gpu_uuid, report.period);
       rows.Next();) {
    others.push_back({rows.Integer(0), static_cast<protocol::Level>(rows.Integer(1)),
                      profile::Fingerprint::Decode(rows.Blob(2))});
  }
  const profile::Fingerprint& fingerprint = report.draft.observation.fingerprint;
  const protocol::Level reach = privacy::ReachOf(report.period, fingerprint, others);
  if (reach > 0) {
    // Twice as long as needed, in case the clock is set back.
    const UnixSeconds expires =
        task.StartOf(report.period + (2 * protocol::kLadder.back().periods));
    database_.Execute("REPLACE INTO carried VALUES(?, ?, ?, ?, ?, ?)", task_, report.gpu_uuid,
                      report.period, int64_t{reach}, ByteView(fingerprint.Encode()), expires);
  }
  transaction.Commit();
  return reach;
}

std::vector<Spending> Spool::Spent() {
  const std::scoped_lock lock(mutex_);
  std::vector<Spending> spent;
  for (db::Rows rows = database_.Query(
           "SELECT gpu, since, reports, rho, delta FROM spending ORDER BY gpu, since");
       rows.Next();) {
    spent.push_back(
        {std::string(rows.Text(0)),
         rows.Integer(1),
         rows.Integer(2),
         {std::bit_cast<double>(rows.Integer(3)), std::bit_cast<double>(rows.Integer(4))}});
  }
  return spent;
}

std::vector<SpooledReport> Spool::Collect(db::Rows rows) {
  std::vector<SpooledReport> reports;
  while (rows.Next()) {
    profile::Observation observation{
        profile::GpuModel::FromId(static_cast<uint16_t>(rows.Integer(8))),
        profile::Fingerprint::Decode(rows.Blob(9)), DecodeSlots(rows.Blob(10))};
    Identity identity{std::string(rows.Text(7)), {}, std::string(rows.Text(13))};
    if (rows.Integer(12) >= 0) identity.user = static_cast<uid_t>(rows.Integer(12));
    reports.push_back({.gpu_uuid = std::string(rows.Text(0)),
                       .period = rows.Integer(1),
                       .draft = {std::move(observation), rows.Integer(6), std::move(identity),
                                 static_cast<uint64_t>(rows.Integer(14)), rows.Integer(15)},
                       .state = std::string(rows.Text(2)),
                       .time_ns = rows.Integer(3),
                       .attempts = rows.Integer(4),
                       .problem = std::string(rows.Text(5)),
                       .sealed = ToBytes(rows.Blob(11)),
                       .reach = static_cast<protocol::Level>(rows.Integer(16))});
  }
  return reports;
}

std::vector<SpooledReport> Spool::InState(std::string_view state) {
  const std::scoped_lock lock(mutex_);
  return Collect(database_.Query(
      fmt::format("SELECT {} FROM reports WHERE state = ? AND +task = ? ORDER BY time_ns",
                  kColumns),
      state, task_));
}

std::vector<SpooledReport> Spool::Latest(int64_t count) {
  const std::scoped_lock lock(mutex_);
  return Collect(database_.Query(
      fmt::format("SELECT {} FROM reports WHERE task = ? ORDER BY period DESC, gpu LIMIT ?",
                  kColumns),
      task_, count));
}

std::optional<int64_t> Spool::NextDueNs() {
  const std::scoped_lock lock(mutex_);
  return database_.QueryInteger(
      "SELECT min(time_ns) FROM reports WHERE state = 'waiting' AND +task = ?", task_);
}

std::map<std::string, int64_t> Spool::CountByState() {
  const std::scoped_lock lock(mutex_);
  std::map<std::string, int64_t> counts;
  for (db::Rows rows = database_.Query(
           "SELECT state, count(*) FROM reports WHERE task = ? GROUP BY state", task_);
       rows.Next();)
    counts[std::string(rows.Text(0))] = rows.Integer(1);
  return counts;
}

}  // namespace penrose::agent
