#include "fleet/simulation/tracing.h"

#include <set>

#include "fleet/roles/agent/ledger.h"

namespace penrose::simulation {

Tracing::Tracing(const Scenario& scenario, const Applications& applications)
    : scenario_(&scenario),
      applications_(&applications),
      sampling_(live::PlanSampling(scenario.budget, scenario.task.period_seconds)) {
  for (size_t model = 0; model < scenario.models.size(); ++model) idle_.push_back(Draft({model}));
}

std::vector<live::WindowSchedule::Appointment> Tracing::WindowsOf(const Stint& stint) const {
  std::vector<live::WindowSchedule::Appointment> windows;
  if (!IsTraced(stint.job)) return windows;
  live::WindowSchedule schedule(sampling_, stint.job.id, stint.job.born_ns);
  for (auto next = schedule.Next(stint.from_ns); next.start_ns < stint.to_ns;
       next = schedule.Next(next.start_ns))
    windows.push_back(next);
  return windows;
}

double Tracing::OverheadNs(const Stint& stint) const {
  if (!IsTraced(stint.job)) return 0;
  return (scenario_->budget.residue * static_cast<double>(stint.to_ns - stint.from_ns)) +
         (scenario_->budget.window_cost *
          static_cast<double>(std::ssize(WindowsOf(stint)) * live::kWindowNs));
}

Run Tracing::RunOf(const Job& job, size_t model) const {
  return applications_->RunOf(applications_->BuildOf(job.application, model, job.id), job.id);
}

profile::Observation Tracing::Observe(const Shift& shift) const {
  return shift.drawn ? Draft(shift) : idle_[shift.model];
}

// The ledger sees only the job that was drawn, and is told that it had all of the active time.
profile::Observation Tracing::Draft(const Shift& shift) const {
  Dice unused{};
  agent::Ledger ledger(scenario_->task, {},
                       {.gpus = {{.name = std::string(scenario_->models[shift.model].name())}},
                        .identify = [](int64_t) { return agent::Identity{"job"}; },
                        .is_connected = [](int64_t) { return true; }},
                       unused);
  live::GpuState state{
      {.duration_ns = scenario_->period_ns(), .utilization = 0, .is_confidential = false},
      std::vector<live::Holder>()};
  if (shift.drawn) {
    const Job& job = shift.drawn->job;
    const Run run = RunOf(job, shift.model);
    std::map<int64_t, int64_t> stands_for_ns;
    for (const auto& [start_ns, slot_ns] : WindowsOf(*shift.drawn))
      stands_for_ns[run.TileAt(start_ns - job.born_ns)] += slot_ns;
    if (!stands_for_ns.empty()) run.Play(stands_for_ns, ledger);
    state.reading.duration_ns = shift.active_ns;
    state.reading.utilization = run.Utilization();
    state.holders = std::vector{live::Holder{Run::kProcess}};
  }
  ledger.Charge(state);
  return ledger.DraftOf(0).value_or(agent::Draft()).observation;
}

std::vector<Catch> Tracing::CatchesOf(const Stint& stint, size_t model) const {
  std::vector<Catch> catches;
  const auto windows = WindowsOf(stint);
  if (windows.empty()) return catches;
  const Run run = RunOf(stint.job, model);
  const std::vector<Program::Kernel>& kernels = run.program().kernels;
  std::vector<bool> is_caught(kernels.size());
  std::set<int64_t> seen_tiles;
  for (const live::WindowSchedule::Appointment& window : windows) {
    const int64_t tile = run.TileAt(window.start_ns - stint.job.born_ns);
    if (!seen_tiles.insert(tile).second) continue;
    run.Visit(tile, [&](const Program::Event& event, int64_t) {
      if (!event.kernel || is_caught[*event.kernel]) return;
      is_caught[*event.kernel] = true;
      catches.push_back({kernels[*event.kernel].token, window.start_ns});
    });
    if (catches.size() == kernels.size()) break;
  }
  return catches;
}

}  // namespace penrose::simulation
