#pragma once

#include "agent/reporter.h"
#include "agent/spool.h"
#include "base/log.h"

namespace penrose::agent {

// Takes reports from the spool to the relay. Each goes at a time of its own, drawn at random from
// the period after the one that it describes, so that neither a machine nor a job shows in timing.
class Courier {
 public:
  Courier(const Options& options, Spool& spool, const Clock& clock, Random& random, Log log);

  // Gives a time to each draft of a period before `current`.
  void ScheduleDrafts(protocol::Period current);
  // Gives a new time to each report whose time has passed, as after a restart or a pause.
  void RescheduleOverdue();
  // Tries the report that has been due longest; false if none is. One whose period has closed is
  // logged as expired.
  bool DeliverNext();

  // Tries a waiting report now, and updates it and the spool with the outcome.
  void Deliver(SpooledReport& report);

 private:
  int64_t DrawTime(protocol::Period period);
  int64_t DrawRetryTime(const SpooledReport& report);
  std::string_view Attempt(SpooledReport& report);

  protocol::Task task_;
  Reporter reporter_;
  Spool* spool_;
  const Clock* clock_;
  Random* random_;
  Log log_;
};

}  // namespace penrose::agent
