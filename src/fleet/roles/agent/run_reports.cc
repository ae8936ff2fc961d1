#include "fleet/roles/agent/run_reports.h"

#include "common/base/text.h"
#include "fleet/roles/agent/job_cap.h"
#include "fleet/roles/agent/report_sender.h"
#include "fleet/roles/agent/state_folder.h"

namespace penrose::agent {

RunReports::RunReports(Options options) : options_(std::move(options)) {
  options_.requirements.Require(options_.task.parameters());
}

void RunReports::Consider(const live::Process& process) {
  const Identity identity{process.command, process.uid, process.surroundings};
  rank_by_process_[process.id] = process.rank;
  has_denied_ = has_denied_ || options_.policy.Denies(identity);
  has_private_ = has_private_ || process.is_private || options_.policy.IsPrivate(identity);
}

profile::Observer& RunReports::ObserverOf(int64_t gpu) {
  const auto [entry, is_new] = observers_.try_emplace(gpu, options_.task.layout());
  if (is_new) entry->second.OnDriver(driver_version_);
  return entry->second;
}

void RunReports::OnKernel(const trace::Kernel& kernel) {
  int64_t& rank = rank_by_gpu_[kernel.location.device];
  rank = std::max(rank, rank_by_process_[kernel.location.process]);
  ObserverOf(kernel.location.device).OnKernel(kernel);
}

void RunReports::OnCopy(const trace::Copy& copy) { ObserverOf(copy.location.device).OnCopy(copy); }

void RunReports::OnWindow(const trace::Window& window) {
  for (auto& [gpu, observer] : observers_) observer.OnWindow(window);
}

void RunReports::OnReading(const trace::Reading& reading) {
  ObserverOf(reading.device).OnReading(reading);
}

std::vector<std::string> RunReports::Send(const RunResult& run, const Identity& program,
                                          bool is_private, const Clock& clock, Random& random) {
  const Policy& policy = options_.policy;
  is_private = is_private || has_private_ || policy.IsPrivate(program);
  if (has_denied_ || !policy.Allows(program))
    return {"Nothing was sent: the allow or deny list leaves this program out."};
  if (live::IsListening(options_.socket))
    return {"Nothing was sent: the agent reports for this machine's GPUs."};
  const StateFolder state(options_.state_folder);
  if (state.IsPaused()) return {"Nothing was sent: reporting is paused."};

  const protocol::Task& task = options_.task;
  Spool spool(state.spool(), task.id());
  ReportSender sender(options_, spool, state.tokens(), clock, random, Log::Silent());
  sender.EraseOtherTasksTokens();
  JobCap cap(options_.max_reports_per_job, task.layout());
  std::vector<std::string> outcomes;
  for (auto& [number, observer] : observers_) {
    const live::Gpu& gpu = run.gpus.at(number);
    Draft draft{.observation = observer.Finish(task.parameters().fingerprint_seed),
                .identity = program};
    if (draft.observation.fingerprint == profile::Fingerprint::Idle()) continue;
    if (is_private) draft.observation.fingerprint = {};
    draft.SetGpu(
        gpu.name,
        profile::HeldTime::Only(profile::Activity::kTraced, static_cast<double>(run.wall_ns)),
        task.parameters());
    draft.rank = rank_by_gpu_[number];
    cap.Apply(draft);
    const SpooledReport report{.gpu_uuid = gpu.uuid,
                               .period = task.OpenPeriod(clock.Now()),
                               .draft = std::move(draft),
                               .state = std::string(SpooledReport::kWaiting)};
    if (!spool.Save(report))
      outcomes.push_back(fmt::format("GPU {} has a report for this period already.", number));
  }
  // With those that an earlier run could not send.
  for (SpooledReport& report : spool.InState(SpooledReport::kWaiting)) {
    sender.Deliver(report);
    outcomes.push_back(fmt::format("The report of {} for period {} is {}{}.", report.gpu_uuid,
                                   report.period, report.state,
                                   report.problem.empty() ? "" : ": " + report.problem));
  }
  if (outcomes.empty()) outcomes.emplace_back("Nothing was sent: no kernel was traced.");
  return outcomes;
}

}  // namespace penrose::agent
