#pragma once

#include "fleet/roles/agent/following.h"
#include "fleet/roles/agent/report_sender.h"
#include "fleet/roles/agent/state_folder.h"

namespace penrose::agent {

// A running agent's dealings with its fleet: it fetches tokens, sends reports when they are due,
// and asks for news of the task. One thread runs it, since the network can keep that waiting.
class Outbox {
 public:
  // All that is passed by reference must outlive it, and `random` must be thread-safe.
  Outbox(const Options& options, const StateFolder& state, Spool& spool, const Clock& clock,
         Random& random, const Log& log);

  void Run(std::span<const live::Gpu> gpus, const std::stop_token& stop);

  // The rest is for any thread.
  void ScheduleDrafts(protocol::Period current) { sender_.ScheduleDrafts(current); }
  // A sentence each; some may be empty.
  std::vector<std::string> Problems() const;
  // When the agent is to go on with the task's successor.
  std::optional<UnixSeconds> switches_at() const;

 private:
  // The last reports of the task before, which go out in the successor's first period.
  struct LastReports {
    LastReports(const Options& options, const StateFolder& state, const Clock& clock,
                Random& random, const Log& log);

    Spool spool;
    ReportSender sender;
  };

  // Returns the time until the next is due.
  int64_t SendDue(const std::stop_token& stop);
  void RescheduleOverdue();
  void Ask();
  void PlanNextQuestion();

  const Options* options_;
  const StateFolder* state_;
  Spool* spool_;
  const Clock* clock_;
  Random* random_;
  Log log_;
  ReportSender sender_;
  std::optional<LastReports> last_reports_;
  int64_t next_question_ns_ = 0;
  mutable std::mutex mutex_;
  Outlook outlook_;
};

// Logs a failure of `work`, once while it lasts. `last_problem` is empty after a success.
void TryAndLog(const Log& log, std::string& last_problem, const std::function<void()>& work);

}  // namespace penrose::agent
