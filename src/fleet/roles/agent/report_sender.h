#pragma once

#include "capture/live/gpus.h"
#include "common/base/log.h"
#include "fleet/roles/agent/spool.h"
#include "fleet/roles/agent/token_store.h"

namespace penrose::agent {

// Sends the spool's reports. Each goes at its own random time in the period after the one that it
// describes, so that timing links it to neither a machine nor a job.
class ReportSender {
 public:
  ReportSender(const Options& options, Spool& spool, const Path& token_file, const Clock& clock,
               Random& random, Log log);

  // Gives a time to each draft of a period before `current`, and applies the cap on a job's
  // reports.
  void ScheduleDrafts(protocol::Period current);
  // Gives a new time to each report whose time has passed, as after a restart or a pause.
  void RescheduleOverdue();
  // Tries the report that has been due longest; false if none is. One whose period has closed is
  // logged as expired.
  bool DeliverNext();

  // Call it often. Now and then it fetches the tokens of this period and the next, so that the time
  // of a token's issue says nothing of the time of its use. A failure is tried again later.
  void PrefetchTokens(std::span<const live::Gpu> gpus);
  // Why the last such fetch failed; empty if it did not. Thread-safe.
  std::string token_problem() const;

  // Once no report of an earlier task can be sent any more.
  void EraseOtherTasksTokens() { tokens_.EraseOtherTasks(); }
  Reporter& reporter() { return reporter_; }

  // Tries a waiting report now, and updates it and the spool with the outcome.
  void Deliver(SpooledReport& report);

 private:
  int64_t DrawTime(protocol::Period period);
  void SetTokenProblem(std::string problem);
  bool ApplyPolicy(Draft& draft) const;
  void Seal(SpooledReport& report);
  std::string_view Attempt(SpooledReport& report, int64_t& retry_after_seconds);

  protocol::Task task_;
  Policy policy_;
  int64_t max_reports_per_job_;
  bool may_carry_;
  Reporter reporter_;
  TokenStore tokens_;
  int64_t next_prefetch_ns_ = 0;
  mutable std::mutex mutex_;
  std::string token_problem_;
  Spool* spool_;
  const Clock* clock_;
  Random* random_;
  Log log_;
};

}  // namespace penrose::agent
