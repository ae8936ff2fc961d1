#include "analyze/report/host_tables.h"

#include <cmath>

#include "common/base/text.h"

namespace penrose::analyze {
namespace {

// A run is CPU-bound if its GPUs wait for the host for this share of their time.
constexpr double kCpuBoundShare = 1.0 / 3;
// Otherwise it is stalled if they are idle for this share.
constexpr double kStalledShare = 0.5;

std::optional<Durations> DurationsOf(const Distribution& times) {
  const std::optional<Spread> spread = SpreadOf(times);
  if (!spread) return std::nullopt;
  // Many kernels wait at once, so their queue times can overflow even in a sound trace.
  return Durations{times.count(), TimeIf(times.sum() <= INT64_MAX, times.sum()), *spread};
}

Table<Durations> DurationColumns() {
  return Table<Durations>()
      .Add("count", "Count", &Durations::count)
      .Required()
      .Add("total_ns", "Total", &Durations::total_ns, Unit::kNanoseconds)
      .Include(&Durations::spread, SpreadColumns());
}

}  // namespace

std::string_view NameOf(Verdict verdict) {
  return std::array{"cpu_bound", "gpu_bound", "stalled"}.at(static_cast<size_t>(verdict));
}

LaunchSummary LaunchSummaryOf(const Analysis& analysis, const TotalTime& time) {
  Wide waiting_ns = time.idle_ns;
  for (const auto& [device, own] : analysis.sweep.devices) waiting_ns -= own.queued_idle_ns;
  waiting_ns = std::max<Wide>(waiting_ns, 0);
  const double share = Ratio(waiting_ns, time.span_ns);
  const Verdict otherwise =
      Ratio(time.idle_ns, time.span_ns) >= kStalledShare ? Verdict::kStalled : Verdict::kGpuBound;
  return {.verdict = share >= kCpuBoundShare ? Verdict::kCpuBound : otherwise,
          .waiting_for_host_ns = Narrow(waiting_ns),
          .waiting_for_host_share = Rounded(share),
          .matched_kernels = analysis.sweep.queue_times.count(),
          .calls = DurationsOf(analysis.gathered->totals.launch_calls),
          .queuing = DurationsOf(analysis.sweep.queue_times),
          .launch_and_queuing = DurationsOf(analysis.sweep.launch_delays)};
}

Table<LaunchSummary> LaunchSummaryTable() {
  using Summary = LaunchSummary;
  return Table<Summary>()
      .Add("verdict", "Verdict", &Summary::verdict)
      .Add("waiting_for_host_ns", "Waiting for the host", &Summary::waiting_for_host_ns,
           Unit::kNanoseconds)
      .Add("waiting_for_host_share", "Share", &Summary::waiting_for_host_share, Unit::kShare)
      .Add("matched_kernels", "Matched kernels", &Summary::matched_kernels)
      .Nest("calls", &Summary::calls, DurationColumns())
      .Nest("queuing", &Summary::queuing, DurationColumns())
      .Nest("launch_and_queuing", &Summary::launch_and_queuing, DurationColumns());
}

std::vector<IdleRow> IdleRows(const Analysis& analysis) {
  std::map<uint32_t, Wide> by_label;
  Wide all_ns = 0;
  for (const auto& [device, time] : analysis.sweep.devices) {
    for (const auto& [label, idle_ns] : time.idle) {
      if (label == analysis.model.untraced) continue;
      by_label[label] += idle_ns;
      all_ns += idle_ns;
    }
  }
  std::vector<IdleRow> rows;
  for (const auto& [label, idle_ns] : by_label) {
    rows.push_back({.range = std::string(analysis.model.labels[label].name),
                    .is_data_loader = analysis.model.labels[label].is_data_loader,
                    .idle_ns = Narrow(idle_ns),
                    .share = ShareOf(idle_ns, all_ns)});
  }
  return SortedDescending(std::move(rows), &IdleRow::idle_ns);
}

Table<IdleRow> IdleTable() {
  return Table<IdleRow>("Idle time by host range")
      .Add("range", "Range", &IdleRow::range)
      .Required()
      .Add("is_data_loader", "", &IdleRow::is_data_loader)
      .Add("idle_ns", "Idle", &IdleRow::idle_ns, Unit::kNanoseconds)
      .Required()
      .Add("share", "Share", &IdleRow::share, Unit::kShare)
      .InText({"idle_ns", "share", "range"});
}

std::optional<StepSummary> StepSummaryOf(const Analysis& analysis) {
  const Model& model = analysis.model;
  std::map<uint32_t, Moments> by_process;
  Distribution all;
  for (const Step& step : analysis.steps) {
    const int64_t duration_ns = std::min(step.end_ns - step.start_ns, trace::kMaxDurationNs);
    all.Add(duration_ns);
    by_process[step.process].Add(duration_ns);
  }
  const std::optional<Durations> durations = DurationsOf(all);
  if (!durations) return std::nullopt;
  double slowest_ns = 0;
  for (const auto& [process, own] : by_process) slowest_ns = std::max(slowest_ns, own.mean());
  StepSummary summary{*durations};
  summary.range = model.labels[model.step_label.value_or(0)].name;
  summary.is_inferred = model.step_evidence < StepEvidence::kNamedStep;
  summary.processes = std::ssize(by_process);
  summary.slowest_process_mean_ns = std::llround(slowest_ns);
  summary.kernels = analysis.sweep.kernels_in_steps;
  return summary;
}

Table<StepSummary> StepSummaryTable() {
  return Table<StepSummary>()
      .Include(DurationColumns())
      .Add("range", "Range", &StepSummary::range)
      .Add("is_inferred", "Inferred", &StepSummary::is_inferred)
      .Add("processes", "Processes", &StepSummary::processes)
      .Add("slowest_process_mean_ns", "Slowest process", &StepSummary::slowest_process_mean_ns,
           Unit::kNanoseconds)
      .Required()
      .Add("kernels", "Kernels", &StepSummary::kernels)
      .Required();
}

std::vector<StepRow> StepRows(const Analysis& analysis) {
  const Model& model = analysis.model;
  std::map<uint32_t, int64_t> ranks;
  for (const Model::Device& device : model.devices) ranks.try_emplace(device.process, device.rank);
  std::map<uint32_t, int64_t> steps_so_far;
  std::vector<StepRow> rows;
  for (const Step& step : analysis.steps) {
    rows.push_back({.rank = ranks[step.process],
                    .step = steps_so_far[step.process]++,
                    .start_ns = step.start_ns,
                    .duration_ns = step.end_ns - step.start_ns});
  }
  for (const auto& [step, all_idle] : analysis.sweep.step_idle) {
    TimeByLabel idle = all_idle;
    idle.erase(model.untraced);
    if (idle.empty()) continue;
    Wide all_ns = 0;
    for (const auto& [label, idle_ns] : idle) all_ns += idle_ns;
    StepRow& row = rows.at(step);
    row.idle_ns = Narrow(all_ns);
    row.main_range = model.labels[MainLabel(idle)].name;
    row.main_range_idle_ns = Narrow(idle[MainLabel(idle)]);
  }
  return rows;
}

Table<StepRow> StepTable() {
  return Table<StepRow>("Steps")
      .Add("rank", "Rank", &StepRow::rank, Unit::kIdentifier)
      .Add("step", "Step", &StepRow::step)
      .Add("start_ns", "", &StepRow::start_ns, Unit::kNanoseconds)
      .Add("duration_ns", "Duration", &StepRow::duration_ns, Unit::kNanoseconds)
      .Add("idle_ns", "Idle", &StepRow::idle_ns, Unit::kNanoseconds)
      .Add("main_range", "Most of it in", &StepRow::main_range)
      .Add("main_range_idle_ns", "", &StepRow::main_range_idle_ns, Unit::kNanoseconds);
}

std::vector<TimingRow> TimingRows(const std::optional<LaunchSummary>& launches,
                                  const std::optional<StepSummary>& steps) {
  std::vector<TimingRow> rows;
  const auto add = [&](const std::optional<Durations>& durations, const char* what) {
    if (durations) rows.push_back({*durations, what});
  };
  if (launches) {
    add(launches->calls, "launch call");
    add(launches->queuing, "queued");
    add(launches->launch_and_queuing, "call to start");
  }
  if (steps) rows.push_back({Durations(*steps), "step, by " + Excerpt(steps->range, 40)});
  return rows;
}

Table<TimingRow> TimingTable() {
  const present::Keys shown = {"what",   "count",  "total_ns", "min_ns",
                               "p50_ns", "p99_ns", "max_ns",   "cv"};
  return Table<TimingRow>("Launches and steps")
      .Add("what", "What", &TimingRow::what)
      .Include(DurationColumns())
      .InText(shown)
      .OnPage(shown);
}

}  // namespace penrose::analyze
