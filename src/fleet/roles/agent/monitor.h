#pragma once

#include <thread>

#include "capture/live/probe_server.h"
#include "fleet/roles/agent/dcgm_exporter.h"
#include "fleet/roles/agent/outbox.h"
#include "fleet/roles/agent/pm_scheduler.h"
#include "fleet/roles/agent/view/owner_view.h"
#include "trace/model/fan_out.h"

namespace penrose::agent {

// `penrose agent`: watches a machine's GPUs and probes, and reports for each GPU each period.
// It serves one task. One thread measures, and another runs the Outbox.
class Monitor {
 public:
  // `random` must be thread-safe.
  Monitor(Options options, const Clock& clock, Random& random, Log log);

  // Runs until the descriptor `stop` can be read, or until it is time for the task's successor, and
  // then saves the period so far. Returns whether it is that time.
  bool Run(int stop);

 private:
  std::optional<live::Plan> Admit(live::Process& process);
  void ReadGpus(int64_t elapsed_ns);
  void LogStart();
  void SaveDrafts();
  void RestoreDrafts();
  void AdvancePeriod();
  Status CurrentStatus() const;
  void PublishStatus(bool is_paused);

  Options options_;
  const Clock* clock_;
  Log log_;
  StateFolder state_;
  Descriptor lock_;
  live::Meter meter_;
  live::GpuTable gpus_;
  TracingPlanner planner_;
  Spool spool_;
  Outbox outbox_;
  UsageTracker tracker_;
  // The tracker, and the view's ledger.
  trace::FanOut sinks_;
  live::ProbeServer probes_;
  std::optional<PmScheduler> pm_scheduler_;
  std::optional<DcgmExporter> dcgm_exporter_;
  std::optional<OwnerView> view_;

  protocol::Period period_;
  bool has_task_ended_ = false;
  std::vector<live::GpuState> states_;
  std::string written_status_;
  // Why the spool failed at a period's end, and at the last save. Empty if it did not.
  std::string period_problem_;
  std::string save_problem_;
};

}  // namespace penrose::agent
