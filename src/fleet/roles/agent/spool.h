#pragma once

#include <mutex>

#include "common/db/sqlite.h"
#include "fleet/privacy/calibration.h"
#include "fleet/roles/agent/draft.h"

namespace penrose::agent {

// One GPU's report for one period, from its first draft to its line in the log.
struct SpooledReport {
  // Stored as these words.
  static constexpr std::string_view kDraft = "draft";
  static constexpr std::string_view kWaiting = "waiting";
  static constexpr std::string_view kSent = "sent";
  static constexpr std::string_view kExpired = "expired";
  static constexpr std::string_view kRefused = "refused";

  std::string gpu_uuid;
  protocol::Period period = 0;
  Draft draft;
  std::string state{kDraft};
  // When it is to be sent, or when it reached its last state.
  int64_t time_ns = 0;
  int64_t attempts = 0;
  // What went wrong last.
  std::string problem;
  // The encoded report. It is kept from before the first attempt, so that a retry counts once.
  Bytes sealed;
  // The last level to which it may be carried. Set when it is sealed.
  protocol::Level reach = 0;
};

// The privacy loss of one GPU's reports under one task.
struct Spending {
  std::string gpu_uuid;
  UnixSeconds since = 0;
  int64_t reports = 0;
  // The mean over its reports; all zero if the task has no noise.
  privacy::Loss loss;
};

// An agent's reports, durably. There is at most one for a GPU and a period. A report is worthless
// once its period has closed, so at most two for each GPU are ever pending. Thread-safe.
class Spool {
 public:
  Spool(const Path& file, const protocol::TaskId& task, int64_t max_log_entries = 2000);

  // Replaces a draft. False, changing nothing, if the report is past that state.
  bool Save(const SpooledReport& report);
  // Replaces a report whatever its state.
  void Update(const SpooledReport& report);

  // Records the report's privacy loss, once for each GPU and period. Call it before sending, since
  // the report may arrive even if no answer does.
  void Spend(const SpooledReport& report, const protocol::TaskParameters& task);
  // The reach that the GPU's other reports leave for this one. It is stored before it is returned.
  protocol::Level TakeReach(const SpooledReport& report, const protocol::Task& task);
  // Of all tasks, and never pruned.
  std::vector<Spending> Spent();

  // Oldest first.
  std::vector<SpooledReport> InState(std::string_view state);
  // Those of this task, newest first.
  std::vector<SpooledReport> Latest(int64_t count);
  std::optional<int64_t> NextDueNs();
  std::map<std::string, int64_t> CountByState();

 private:
  bool Write(const SpooledReport& report, bool may_replace_any);
  static std::vector<SpooledReport> Collect(db::Rows rows);

  std::mutex mutex_;
  db::Sqlite database_;
  protocol::TaskId task_;
  int64_t max_log_entries_;
};

}  // namespace penrose::agent
