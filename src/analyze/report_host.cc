#include "analyze/report_sections.h"

namespace penrose::analyze {
namespace {

// The part of their time that GPUs must wait for the host to make a run CPU-bound.
constexpr double kCpuBoundShare = 1.0 / 3;
// GPUs that idle this much for other reasons are not what bounds it either.
constexpr double kStalledShare = 0.5;

Json TimesObject(const Distribution& times) {
  if (times.count() == 0) return nullptr;
  // Many kernels wait at once, so this sum alone can honestly pass 292 years.
  Json object = {{"count", times.count()},
                 {"total_ns", TimeOrNull(times.sum(), times.sum() <= INT64_MAX)}};
  AddSpread(times, object);
  return object;
}

Json LaunchesObject(const Analysis& analysis, const Json& time) {
  if (time.is_null()) return nullptr;
  const Wide idle_ns = time["idle_ns"].get<int64_t>();
  const Wide span_ns = time["span_ns"].get<int64_t>();
  Wide waiting_ns = idle_ns;
  for (const auto& [device, own] : analysis.timeline.devices) waiting_ns -= own.queued_idle_ns;
  waiting_ns = std::max<Wide>(waiting_ns, 0);
  const double share = Ratio(waiting_ns, span_ns);
  const char* otherwise = Ratio(idle_ns, span_ns) >= kStalledShare ? "stalled" : "gpu_bound";
  return {{"verdict", share >= kCpuBoundShare ? "cpu_bound" : otherwise},
          {"waiting_for_host_ns", Narrow(waiting_ns)},
          {"waiting_for_host_share", Rounded(share)},
          {"matched_kernels", analysis.timeline.queue_times.count()},
          {"calls", TimesObject(analysis.gathered->totals.launch_calls)},
          {"queuing", TimesObject(analysis.timeline.queue_times)},
          {"launch_and_queuing", TimesObject(analysis.timeline.launch_delays)}};
}

Json IdleRows(const Analysis& analysis) {
  std::map<uint32_t, Wide> by_label;
  Wide all_ns = 0;
  for (const auto& [device, time] : analysis.timeline.devices) {
    for (const auto& [label, idle_ns] : time.idle) {
      if (label == analysis.model.untraced) continue;
      by_label[label] += idle_ns;
      all_ns += idle_ns;
    }
  }
  Json rows = Json::array();
  for (const auto& [label, idle_ns] : by_label) {
    rows.push_back({{"range", analysis.model.labels[label].name},
                    {"is_data_loader", analysis.model.labels[label].is_data_loader},
                    {"idle_ns", Narrow(idle_ns)},
                    {"share", ShareOf(idle_ns, all_ns)}});
  }
  return SortedByMost(std::move(rows), "idle_ns");
}

void AddStepIdle(const Analysis& analysis, size_t step, Json& row) {
  const auto found = analysis.timeline.step_idle.find(step);
  TimeByLabel idle = found == analysis.timeline.step_idle.end() ? TimeByLabel() : found->second;
  idle.erase(analysis.model.untraced);
  Wide all_ns = 0;
  for (const auto& [label, idle_ns] : idle) all_ns += idle_ns;
  row["idle_ns"] = Narrow(all_ns);
  row["main_range"] = idle.empty() ? Json() : Json(analysis.model.labels[MainLabel(idle)].name);
  row["main_range_idle_ns"] = idle.empty() ? 0 : Narrow(idle[MainLabel(idle)]);
}

void ReportSteps(const Analysis& analysis, Json& report) {
  const Model& model = analysis.model;
  std::map<uint32_t, int64_t> ranks;
  for (const Model::Device& device : model.devices) ranks.try_emplace(device.process, device.rank);
  std::map<uint32_t, Moments> by_process;
  Distribution durations;
  Json rows = Json::array();
  for (size_t i = 0; i < analysis.steps.size(); ++i) {
    const Step& step = analysis.steps[i];
    const int64_t duration_ns = std::min(step.end_ns - step.start_ns, trace::kMaxDurationNs);
    durations.Add(duration_ns);
    by_process[step.process].Add(duration_ns);
    AddStepIdle(analysis, i,
                rows.emplace_back(Json{{"rank", ranks[step.process]},
                                       {"step", by_process[step.process].count - 1},
                                       {"start_ns", step.start_ns},
                                       {"duration_ns", step.end_ns - step.start_ns}}));
  }
  Json summary = TimesObject(durations);
  if (!summary.is_null()) {
    summary["range"] = model.labels[model.step_label.value_or(0)].name;
    summary["is_inferred"] = model.step_evidence < StepEvidence::kNamedStep;
    summary["processes"] = by_process.size();
    double slowest_ns = 0;
    for (const auto& [process, own] : by_process) slowest_ns = std::max(slowest_ns, own.mean());
    summary["slowest_process_mean_ns"] = std::llround(slowest_ns);
    summary["kernels"] = analysis.timeline.kernels_in_steps;
  }
  report["step_time"] = std::move(summary);
  report["steps"] = std::move(rows);
}

}  // namespace

void ReportHost(const Analysis& analysis, Json& report) {
  report["launches"] = LaunchesObject(analysis, report["time"]);
  report["idle"] = IdleRows(analysis);
  ReportSteps(analysis, report);
}

}  // namespace penrose::analyze
