#include "fleet/roles/agent/monitor.h"

#include <poll.h>

#include "common/base/text.h"
#include "fleet/roles/agent/status.h"

namespace penrose::agent {
namespace {

// PM sampling is outside the budget, so it stays rare.
constexpr int64_t kPmSamplesPerPeriod = 100;
// A crash loses at most this much of a period.
constexpr int64_t kSaveIntervalNs = 300 * kSecondNs;
// Bounds how late the pause switch, or a clock that was set, is noticed.
constexpr int64_t kLongestSleepNs = kSecondNs;
constexpr int64_t kFirstReadingNs = 200 * kMillisecondNs;

Descriptor Lock(const StateFolder& state) {
  // `penrose agent status` takes it for an instant.
  for (int attempt = 0; attempt < 20; ++attempt) {
    if (Descriptor lock = state.TryLock(); lock.is_open()) return lock;
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  Fail("another agent is running on {}", state.spool().parent_path().string());
}

std::vector<live::MeasuredCosts> LoadCostsOrWarn(const StateFolder& state, const Log& log) try {
  return live::LoadCosts(state.costs());
} catch (const Error& error) {
  log.Warn(fmt::format("{}; remove it", error.what()));
  return {};
}

bool CanRead(int descriptor) {
  pollfd waited{descriptor, POLLIN};
  return poll(&waited, 1, 0) > 0;
}

}  // namespace

Monitor::Monitor(Options options, const Clock& clock, Random& random, Log log)
    : options_(std::move(options)),
      clock_(&clock),
      log_(std::move(log)),
      state_(options_.state_folder),
      lock_(Lock(state_)),
      gpus_(meter_.gpus()),
      planner_(options_.tracing, options_.task.parameters().period_seconds, meter_.gpus(),
               meter_.driver_version(), LoadCostsOrWarn(state_, log_)),
      spool_(state_.spool(), options_.task.id()),
      outbox_(options_, state_, spool_, clock, random, log_),
      tracker_(options_.task.parameters(), options_.policy,
               {.gpus = meter_.gpus(),
                .identify = Identity::Of,
                .is_connected = [this](int64_t process) { return probes_.IsConnected(process); },
                .driver_version = meter_.driver_version()},
               random),
      sinks_({&tracker_}),
      probes_(options_.socket, gpus_, sinks_, std::bind_front(&Monitor::Admit, this), clock),
      period_(options_.task.OpenPeriod(clock.Now()) + 1) {
  if (options_.task.parameters().needs_tokens) options_.ReadEnrolmentKey();
  if (options_.pm_sampling) {
    const int64_t period_ns = options_.task.parameters().period_seconds * kSecondNs;
    pm_scheduler_.emplace(meter_.gpus(), std::max(planner_.unmeasured().sampling.shortest_slot_ns,
                                                  period_ns / kPmSamplesPerPeriod));
  }
  if (!options_.dcgm_exporter_url.empty())
    dcgm_exporter_.emplace(options_.dcgm_exporter_url, options_.dcgm_interval_ns);
  if (OwnerView::IsWanted(options_))
    sinks_.Add(view_.emplace(options_, probes_, spool_, meter_.driver_version(), log_).ledger());
  for (size_t gpu = 0; gpu < meter_.gpus().size(); ++gpu) states_.push_back(meter_.Read(gpu));
  for (const std::string& problem : meter_.unusable()) log_.Warn(problem);
  if (exists(state_.costs()) && planner_.measured().empty())
    log_.Warn(
        "no measured costs fit these GPUs and this driver, so they are assumed; run `penrose "
        "doctor --measure`");
  RestoreDrafts();
  outbox_.ScheduleDrafts(period_);
}

std::optional<live::Plan> Monitor::Admit(live::Process& process) {
  if (view_) view_->ledger().Admit(process, MonotonicNs());
  const size_t gpus = tracker_.GpusHeldBy(process.id);
  const live::Sampling sampling = planner_.For(process.cupti_version, gpus, process.has_peers);
  const UsageTracker::Admission admission = tracker_.Admit(process, sampling);
  const bool is_drawn = admission == UsageTracker::Admission::kDrawn;
  // A process that is not drawn stays connected if its user may ask for a trace, or if CUPTI may
  // yet have to be detached from it.
  const bool is_kept = options_.owner_view || process.windows > 0;
  if (admission == UsageTracker::Admission::kDenied || (!is_drawn && !is_kept)) return std::nullopt;
  return live::Plan{.flags = meter_.are_all_hopper() ? uint32_t{kPenroseAllHopper} : 0,
                    .sampling = is_drawn ? std::optional(sampling) : std::nullopt,
                    .may_detach = planner_.MayDetach(process.cupti_version, gpus),
                    .detach_slot_ns = options_.tracing.detach_ns.value_or(INT64_MAX)};
}

void Monitor::ReadGpus(int64_t elapsed_ns) {
  const int64_t now_ns = MonotonicNs();
  for (size_t gpu = 0; gpu < states_.size(); ++gpu) {
    live::GpuState& state = states_[gpu] = meter_.Read(gpu);
    state.reading.duration_ns = elapsed_ns;
    if (dcgm_exporter_) dcgm_exporter_->Fill(meter_.gpus()[gpu].uuid, state, now_ns);
    if (pm_scheduler_) pm_scheduler_->Adjust(state);
    const std::optional<int64_t> sole_process = tracker_.Attribute(state);
    if (pm_scheduler_ && !state.is_mig) pm_scheduler_->Advance(gpu, sole_process, tracker_);
  }
  if (view_) view_->ledger().Attribute(states_, now_ns);
}

void Monitor::SaveDrafts() {
  for (size_t gpu = 0; gpu < states_.size(); ++gpu) {
    if (std::optional<Draft> draft = tracker_.DraftOf(gpu)) {
      spool_.Save({.gpu_uuid = meter_.gpus()[gpu].uuid,
                   .period = period_,
                   .draft = *std::move(draft),
                   .time_ns = clock_->NowNs()});
    }
  }
}

void Monitor::RestoreDrafts() {
  const std::vector<live::Gpu>& gpus = meter_.gpus();
  for (SpooledReport& report : spool_.InState(SpooledReport::kDraft)) {
    const auto found = std::ranges::find(gpus, report.gpu_uuid, &live::Gpu::uuid);
    if (report.period == period_ && found != gpus.end())
      tracker_.Restore(found - gpus.begin(), std::move(report.draft));
  }
}

// The clock may also have been set back. The spool then refuses a second report for a period.
void Monitor::AdvancePeriod() {
  const protocol::Period current = options_.task.OpenPeriod(clock_->Now()) + 1;
  has_task_ended_ = options_.task.StartOf(current) >= outbox_.switches_at().value_or(INT64_MAX);
  if (current == period_ || has_task_ended_) return;
  SaveDrafts();
  outbox_.ScheduleDrafts(current);
  period_ = current;
  tracker_.StartPeriod();
  RestoreDrafts();
}

Status Monitor::CurrentStatus() const {
  Status status{.socket = options_.socket,
                .period = period_,
                .sampling = SamplingStatus::Of(planner_),
                .refused_connections = probes_.refused_connections(),
                .ignored_records = tracker_.ignored_records()};
  for (size_t gpu = 0; gpu < states_.size(); ++gpu)
    status.gpus.push_back(GpuStatus::Of(meter_.gpus()[gpu], states_[gpu]));
  for (const live::Process& process : probes_.Processes())
    status.processes.push_back(ProcessStatus::Of(process));
  status.problems = outbox_.Problems();
  status.problems.push_back(period_problem_.empty() ? save_problem_ : period_problem_);
  if (dcgm_exporter_) status.problems.push_back(dcgm_exporter_->problem());
  std::erase(status.problems, "");
  return status;
}

void Monitor::PublishStatus(bool is_paused) {
  Status status = CurrentStatus();
  std::string text = ToText(StatusToJson(status), -1);
  if (view_) view_->Publish(std::move(status), is_paused);
  if (text == written_status_) return;
  WriteFile(state_.status(), text);
  written_status_ = std::move(text);
}

void Monitor::LogStart() {
  log_.Info(fmt::format("listening on {} for {}; tracing {}{:.3g}% of jobs",
                        options_.socket.string(), Count(std::ssize(states_), "GPU"),
                        planner_.measured().empty() ? "" : "up to ",
                        100 * planner_.For(0, 1).share));
}

bool Monitor::Run(int stop) {
  std::string status_problem;
  TryAndLog(log_, status_problem, [&] { PublishStatus(state_.IsPaused()); });
  LogStart();
  const std::jthread sending(
      [this](const std::stop_token& token) { outbox_.Run(meter_.gpus(), token); });
  const int64_t interval = options_.reading_interval_ns;
  int64_t read_at = MonotonicNs();
  int64_t next_reading = read_at + kFirstReadingNs;
  int64_t next_save = 0;
  bool was_paused = false;
  const int wake = view_ ? view_->WakeDescriptor(stop) : stop;
  while (!CanRead(stop)) {
    const bool is_paused = state_.IsPaused();
    if (is_paused != std::exchange(was_paused, is_paused))
      log_.Info(is_paused ? "paused" : "resumed");
    probes_.SetPaused(is_paused);
    const int64_t now = MonotonicNs();
    if (is_paused) read_at = now;
    if (is_paused && dcgm_exporter_) dcgm_exporter_->ForgetProcesses();
    if (now >= next_reading) {
      next_reading = now + interval;
      // Of a longer stall nothing is known.
      if (!is_paused) ReadGpus(std::min(now - std::exchange(read_at, now), 2 * interval));
      TryAndLog(log_, status_problem, [&] { PublishStatus(is_paused); });
    }
    TryAndLog(log_, period_problem_, [&] { AdvancePeriod(); });
    if (now >= next_save) {
      next_save = now + kSaveIntervalNs;
      TryAndLog(log_, save_problem_, [&] { SaveDrafts(); });
    }
    if (has_task_ended_) break;
    probes_.Serve(std::min(next_reading - MonotonicNs(), kLongestSleepNs), wake);
    if (view_) view_->Serve(is_paused);
  }
  log_.Info(has_task_ended_ ? "moving on to the task's successor" : "stopping");
  if (!was_paused) ReadGpus(std::min(MonotonicNs() - read_at, 2 * interval));
  probes_.EndAll();
  SaveDrafts();
  PublishStatus(was_paused);
  return has_task_ended_;
}

}  // namespace penrose::agent
