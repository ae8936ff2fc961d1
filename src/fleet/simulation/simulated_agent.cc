#include "fleet/simulation/simulated_agent.h"

#include <set>

#include "fleet/roles/agent/usage_tracker.h"

namespace penrose::simulation {

SimulatedAgent::SimulatedAgent(const Scenario& scenario, const Applications& applications)
    : scenario_(&scenario),
      applications_(&applications),
      sampling_(live::PlanSampling(scenario.budget, scenario.task.period_seconds)) {
  for (size_t model = 0; model < scenario.models.size(); ++model) idle_.push_back(Draft({model}));
}

std::vector<live::WindowSchedule::Appointment> SimulatedAgent::WindowsOf(
    const JobInterval& interval) const {
  std::vector<live::WindowSchedule::Appointment> windows;
  if (!IsTraced(interval.job)) return windows;
  live::WindowSchedule schedule(sampling_, interval.job.id, interval.job.start_ns);
  for (auto next = schedule.Next(interval.from_ns); next.start_ns < interval.to_ns;
       next = schedule.Next(next.start_ns))
    windows.push_back(next);
  return windows;
}

double SimulatedAgent::OverheadNs(const JobInterval& interval) const {
  if (!IsTraced(interval.job)) return 0;
  return (scenario_->budget.residue * static_cast<double>(interval.to_ns - interval.from_ns)) +
         (scenario_->budget.window_cost *
          static_cast<double>(std::ssize(WindowsOf(interval)) * live::kWindowNs));
}

Replay SimulatedAgent::ReplayOf(const Job& job, size_t model) const {
  return applications_->ReplayOf(applications_->KeyOf(job.application, model, job.id), job.id);
}

profile::Observation SimulatedAgent::Observe(const GroupActivity& activity) const {
  return activity.reported ? Draft(activity) : idle_[activity.model];
}

// The tracker sees only the job that was drawn, and is told that it had all of the active time.
profile::Observation SimulatedAgent::Draft(const GroupActivity& activity) const {
  SplitMix64 unused{};
  agent::UsageTracker tracker(
      scenario_->task, {},
      {.gpus = {{.name = std::string(scenario_->models[activity.model].name())}},
       .identify = [](int64_t) { return agent::Identity{"job"}; },
       .is_connected = [](int64_t) { return true; }},
      unused);
  live::GpuState state{
      {.duration_ns = scenario_->period_ns(), .utilization = 0, .is_confidential = false},
      std::vector<live::Holder>()};
  if (activity.reported) {
    const Job& job = activity.reported->job;
    const Replay replay = ReplayOf(job, activity.model);
    std::map<int64_t, int64_t> weight_ns;
    for (const auto& [start_ns, slot_ns] : WindowsOf(*activity.reported))
      weight_ns[replay.SegmentAt(start_ns - job.start_ns)] += slot_ns;
    if (!weight_ns.empty()) replay.SendWindows(weight_ns, tracker);
    state.reading.duration_ns = activity.active_ns;
    state.reading.utilization = replay.Utilization();
    state.holders = std::vector{live::Holder{Replay::kProcess}};
  }
  tracker.Attribute(state);
  return tracker.DraftOf(0).value_or(agent::Draft()).observation;
}

std::vector<TracedKernel> SimulatedAgent::TracedKernelsOf(const JobInterval& interval,
                                                          size_t model) const {
  std::vector<TracedKernel> traced_kernels;
  const auto windows = WindowsOf(interval);
  if (windows.empty()) return traced_kernels;
  const Replay replay = ReplayOf(interval.job, model);
  const std::vector<Program::Kernel>& kernels = replay.program().kernels;
  std::vector<bool> is_traced(kernels.size());
  std::set<int64_t> seen_segments;
  for (const live::WindowSchedule::Appointment& window : windows) {
    const int64_t segment = replay.SegmentAt(window.start_ns - interval.job.start_ns);
    if (!seen_segments.insert(segment).second) continue;
    replay.ForEachEvent(segment, [&](const Program::Event& event, int64_t) {
      if (!event.kernel || is_traced[*event.kernel]) return;
      is_traced[*event.kernel] = true;
      traced_kernels.push_back({kernels[*event.kernel].token, window.start_ns});
    });
    if (traced_kernels.size() == kernels.size()) break;
  }
  return traced_kernels;
}

}  // namespace penrose::simulation
