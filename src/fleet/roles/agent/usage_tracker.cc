#include "fleet/roles/agent/usage_tracker.h"

#include <cmath>

namespace penrose::agent {
namespace {

using profile::Fingerprint;

// Stands for whoever keeps a GPU busy without being listed.
constexpr int64_t kUnknownProcess = 0;
// Percentages. A desktop or the driver alone stays below them.
constexpr double kBusyUtilization = 10;
constexpr double kBusyMemory = 2;
constexpr double kShareForCounters = 0.9;

// A process whose windows held only copies counts as untraced. No other report in that cohort has
// these histograms, so the cohort would not hide them.
void EraseTraced(const profile::Layout& layout, profile::Profile& slots) {
  for (const profile::Histogram& histogram : layout.histograms()) {
    if (histogram.needs_tracing()) std::fill_n(&slots[histogram.offset], histogram.size(), 0);
  }
}

}  // namespace

UsageTracker::UsageTracker(const protocol::TaskParameters& task, Policy policy, Machine machine,
                           Random& random)
    : task_(task), policy_(std::move(policy)), machine_(std::move(machine)), random_(&random) {
  StartPeriod();
}

void UsageTracker::StartPeriod() {
  gpus_ = std::vector<GpuUsage>(machine_.gpus.size());
  for (GpuUsage& usage : gpus_) usage.idle = std::make_unique<profile::Observer>(*task_.layout);
}

double UsageTracker::DrawExponential() { return -std::log1p(-random_->DrawFraction()); }

UsageTracker::ProcessInfo& UsageTracker::InfoOf(int64_t process) {
  const auto [found, is_new] = info_by_process_.try_emplace(process);
  if (is_new) {
    const Identity identity = process > 0 ? machine_.identify(process) : Identity();
    found->second = {identity, policy_.Allows(identity), policy_.IsPrivate(identity),
                     static_cast<uint64_t>(process)};
  }
  return found->second;
}

bool UsageTracker::Admit(live::Process& process) {
  const Identity identity{process.command, process.uid, process.surroundings};
  // An earlier program of this pid may have left events, so privacy is never taken back.
  ProcessInfo& info = info_by_process_[process.id];
  info = {identity, policy_.Allows(identity),
          info.is_private || process.is_private || policy_.IsPrivate(identity), process.job,
          process.rank};
  process.is_private = info.is_private;
  return info.is_allowed;
}

UsageTracker::ProcessUsage& UsageTracker::UsageOf(size_t gpu, int64_t process) {
  const auto [found, is_new] = gpus_.at(gpu).processes.try_emplace(process);
  if (is_new) {
    found->second.observer = std::make_unique<profile::Observer>(*task_.layout);
    found->second.variate = DrawExponential();
  }
  return found->second;
}

UsageTracker::ProcessUsage* UsageTracker::UsageIfBelowLimit(const trace::Location& location) {
  ProcessUsage& used = UsageOf(location.device, location.process);
  if (used.observer->distinct_grams() < kMaxGrams) return &used;
  ++ignored_records_;
  return nullptr;
}

void UsageTracker::OnKernel(const trace::Kernel& kernel) {
  if (ProcessUsage* used = UsageIfBelowLimit(kernel.location)) {
    used->observer->OnKernel(kernel);
    used->has_kernels = true;
  }
}

void UsageTracker::OnCopy(const trace::Copy& copy) {
  if (ProcessUsage* used = UsageIfBelowLimit(copy.location)) used->observer->OnCopy(copy);
}

void UsageTracker::OnWindow(const trace::Window& window) {
  for (GpuUsage& usage : gpus_) {
    const auto found = usage.processes.find(window.process);
    if (found != usage.processes.end() && found->second.observer->distinct_grams() < kMaxGrams)
      found->second.observer->OnWindow(window);
  }
}

// NVML may be unable to list processes (WSL, MIG without privilege), or list pids of another
// namespace. Then the probes say who uses a busy GPU. Empty if nothing at all is known.
std::optional<std::vector<live::Holder>> UsageTracker::HoldersOf(const live::GpuState& state) {
  const trace::Reading& reading = state.reading;
  std::vector<live::Holder> listed = state.holders.value_or(std::vector<live::Holder>());
  const auto is_visible = [&](const live::Holder& holder) {
    return !InfoOf(holder.pid).identity.command.empty();
  };
  if (std::ranges::any_of(listed, is_visible)) return listed;
  const bool is_busy = reading.utilization
                           ? *reading.utilization >= kBusyUtilization
                           : !state.holders && reading.memory_in_use.value_or(0) >= kBusyMemory;
  if (state.holders && listed.empty() && !is_busy) return listed;

  std::vector<live::Holder> probed;
  for (const auto& [process, used] : gpus_.at(reading.device).processes) {
    if (used.has_kernels && machine_.is_connected(process)) probed.push_back({process});
  }
  if (!probed.empty() && probed.size() >= listed.size()) return probed;
  if (!listed.empty()) return listed;
  if (is_busy) return std::vector<live::Holder>{{kUnknownProcess}};
  if (reading.utilization || reading.memory_in_use) return listed;
  return std::nullopt;
}

std::optional<int64_t> UsageTracker::Attribute(const live::GpuState& state) {
  const trace::Reading& reading = state.reading;
  GpuUsage& usage = gpus_.at(reading.device);
  const std::optional<std::vector<live::Holder>> known = HoldersOf(state);
  const std::vector<live::Holder> holders = known.value_or(std::vector<live::Holder>());
  usage.is_observed = usage.is_observed || known;
  if (known && holders.empty()) usage.idle->OnReading(reading);

  double total_load = 0;
  // Where NVML names nobody, a process that the lists leave out could be there unseen.
  const auto is_named = [&](const live::Holder& holder) {
    return state.holders && std::ranges::count(*state.holders, holder.pid, &live::Holder::pid) > 0;
  };
  bool are_all_allowed = policy_.AllowsEveryone() || std::ranges::all_of(holders, is_named);
  for (const live::Holder& holder : holders) {
    total_load += holder.load;
    if (!InfoOf(holder.pid).is_allowed) are_all_allowed = false;
  }
  std::optional<int64_t> measured;
  for (const live::Holder& holder : holders) {
    ProcessUsage& used = UsageOf(reading.device, holder.pid);
    if (!InfoOf(holder.pid).is_allowed) continue;
    const double share =
        total_load > 0 ? holder.load / total_load : 1 / static_cast<double>(holders.size());
    const int64_t held_ns = std::llround(share * static_cast<double>(reading.duration_ns));
    used.held_ns += held_ns;
    usage.active_ns += held_ns;
    if (are_all_allowed && share >= kShareForCounters) measured = holder.pid;
    const trace::Reading mode_only{.duration_ns = reading.duration_ns,
                                   .is_confidential = reading.is_confidential};
    used.observer->OnReading(measured == holder.pid ? reading : mode_only);
  }
  RetireEnded(usage, holders);
  return measured;
}

void UsageTracker::AddReadings(size_t gpu, int64_t process,
                               std::span<const trace::Reading> readings) {
  for (const trace::Reading& reading : readings) UsageOf(gpu, process).observer->OnReading(reading);
}

// Of the processes that have ended only one can still be drawn, so only that one is kept, and
// memory does not grow with their number.
void UsageTracker::RetireEnded(GpuUsage& usage, std::span<const live::Holder> holders) {
  std::erase_if(usage.processes, [&](const auto& entry) {
    const auto& [process, used] = entry;
    if (std::ranges::count(holders, process, &live::Holder::pid) > 0 ||
        machine_.is_connected(process))
      return false;
    if (used.held_ns == 0) return true;
    const double key = used.SamplingKey();
    if (!usage.ended || key < usage.ended_key) {
      usage.ended = Describe(process, used);
      usage.ended_key = key;
    }
    return true;
  });
  std::erase_if(info_by_process_, [&](const auto& entry) {
    const auto has_usage = [&](const GpuUsage& any) { return any.processes.contains(entry.first); };
    return std::ranges::none_of(gpus_, has_usage) && !machine_.is_connected(entry.first);
  });
}

Draft UsageTracker::Describe(int64_t process, const ProcessUsage& used) {
  const ProcessInfo& info = InfoOf(process);
  Draft draft{.observation = used.observer->Finish(task_.fingerprint_seed),
              .identity = info.identity,
              .job = info.job,
              .rank = info.rank};
  if (!used.has_kernels) {
    draft.observation.fingerprint = Fingerprint::Untraced();
    EraseTraced(*task_.layout, draft.observation.profile);
  } else if (info.is_private) {
    draft.observation.fingerprint = {};
  }
  return draft;
}

std::optional<Draft> UsageTracker::DraftOf(size_t gpu) {
  const GpuUsage& usage = gpus_.at(gpu);
  if (!usage.is_observed) return std::nullopt;
  double best_key = usage.ended ? usage.ended_key : HUGE_VAL;
  const std::pair<const int64_t, ProcessUsage>* best = nullptr;
  for (const auto& entry : usage.processes) {
    if (entry.second.held_ns == 0) continue;
    const double key = entry.second.SamplingKey();
    if (key < best_key) std::tie(best, best_key) = std::pair(&entry, key);
  }
  Draft draft = best != nullptr ? Describe(best->first, best->second)
                                : usage.ended.value_or(Draft{usage.idle->Finish(0)});
  draft.SetGpu(machine_.gpus.at(gpu).name, usage.active_ns, task_);
  return draft;
}

// The draft's key was not stored. A new one has the right distribution: the least of several
// exponential keys is exponential at the sum of their rates, whichever process had it.
void UsageTracker::Restore(size_t gpu, Draft draft) {
  GpuUsage& usage = gpus_.at(gpu);
  usage.is_observed = true;
  usage.active_ns = draft.active_ns;
  if (draft.active_ns == 0) return;
  usage.ended_key = DrawExponential() / static_cast<double>(draft.active_ns);
  usage.ended = std::move(draft);
}

}  // namespace penrose::agent
