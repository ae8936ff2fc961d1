#include "analyze/page/moment_finder.h"

namespace penrose::analyze {

MomentFinder::MomentFinder(const Analysis& analysis, const Report& report)
    : analysis_(&analysis), model_(&analysis.model), report_(&report) {
  for (const auto& [group, work] : analysis.sweep.longest_work) {
    if (model_->groups[group].is_kernel()) by_kernel_[model_->groups[group].key->name].Merge(work);
  }
  for (const auto& [key, work] : analysis.attribution.operators)
    by_operator_[model_->scopes[key.first].key->name].Merge(work.longest);
}

std::optional<Moment> MomentFinder::Typical() const {
  if (const std::optional<CriticalPath>& path = analysis_->critical_path)
    return OnProcess(path->process, path->time);
  // A step can be too large for its path to be found.
  const auto busiest = std::ranges::max_element(model_->devices, {}, [](const Model::Device& own) {
    return std::pair(!own.totals.work.empty(), own.totals.work_ns());
  });
  if (busiest == model_->devices.end()) return std::nullopt;
  return TypicalOn(static_cast<uint32_t>(busiest - model_->devices.begin()));
}

std::optional<Moment> MomentFinder::TypicalOn(uint32_t device) const {
  const Model::Device& own = model_->devices[device];
  const std::span<const Step> steps =
      std::ranges::equal_range(analysis_->steps.all, own.process, {}, &Step::process);
  const Extent time = steps.empty() ? own.totals.work : TypicalStep(steps).gpu;
  return time.empty() ? std::nullopt : std::optional(Moment{device, time});
}

// Without collectives it is late by computing longer throughout.
std::optional<Moment> MomentFinder::OfStraggler(const DeviceId& straggler) const {
  const std::optional<Moment> wait = LongestWaitFor(straggler);
  return wait ? wait : TypicalOn(FindDevice(straggler).value_or(0));
}

std::optional<Moment> MomentFinder::Of(const Finding& finding) const {
  const std::optional<Moment> clearest = ClearestCaseOf(finding);
  return clearest ? clearest : Typical();
}

Moment MomentFinder::Of(const AnomalyRow& anomaly) const {
  Moment moment{FindDevice({anomaly.file, anomaly.rank, anomaly.device}).value_or(0),
                {anomaly.start_ns, anomaly.end_ns}};
  // The others may have waited for a late GPU since before its file begins.
  if (anomaly.kind != "late_rank" || anomaly.offset_ns > 0) return moment;
  for (const Collective& collective : analysis_->collectives.all) {
    const Moment wait = Of(collective);
    if (wait.device == moment.device && wait.time.first_ns + collective.skew_ns() <= anomaly.end_ns)
      moment.time.first_ns = std::min(moment.time.first_ns, wait.time.first_ns);
  }
  return moment;
}

std::optional<Moment> MomentFinder::Of(const Step& step) const {
  return OnProcess(step.process, step.gpu);
}

Moment MomentFinder::Of(const Collective& collective) const {
  const CollectiveCall& last = analysis_->collectives.LastOf(collective);
  return {model_->lanes[last.lane].device, {last.start_ns - collective.skew_ns(), last.end_ns}};
}

std::optional<Moment> MomentFinder::Of(const MemoryPeakRow& peak) const {
  std::optional<uint32_t> device = FindDevice(peak);
  // Under ROCm the allocator and the kernels number one GPU differently.
  const auto of_rank = std::ranges::find_if(report_->devices, [&](const DeviceRow& row) {
    return row.is_main && row.rank == peak.rank && row.file == peak.file;
  });
  if (!device && of_rank != report_->devices.end())
    device = static_cast<uint32_t>(of_rank - report_->devices.begin());
  if (!device || model_->devices[*device].totals.work.empty()) return std::nullopt;
  const Extent& work = model_->sources[model_->devices[*device].source].work;
  return Moment{*device, {work.first_ns + peak.offset_ns, work.first_ns + peak.offset_ns}};
}

std::optional<Moment> MomentFinder::LongestWaitFor(const DeviceId& device) const {
  const std::optional<uint32_t> number = FindDevice(device);
  const std::optional<size_t> worst = number ? analysis_->lateness[*number].worst : std::nullopt;
  return worst ? std::optional(Of(analysis_->collectives.all[*worst])) : std::nullopt;
}

std::optional<Moment> MomentFinder::LongestOfGroup(uint32_t group) const {
  const auto found = analysis_->sweep.longest_work.find(group);
  return found == analysis_->sweep.longest_work.end() ? std::nullopt : Of(found->second);
}

std::optional<Moment> MomentFinder::LongestOfKernel(std::string_view name) const {
  return by_kernel_.contains(name) ? Of(by_kernel_.at(name)) : std::nullopt;
}

std::optional<Moment> MomentFinder::LongestOfOperator(std::string_view name) const {
  return by_operator_.contains(name) ? Of(by_operator_.at(name)) : std::nullopt;
}

std::optional<Moment> MomentFinder::Of(const LongestWork& work) const {
  if (work.empty()) return std::nullopt;
  const Record& record = work.record;
  return Moment{model_->lanes[record.lane].device, {record.start_ns, record.end_ns}};
}

std::optional<Moment> MomentFinder::OnProcess(uint32_t process, Extent time) const {
  const std::optional<uint32_t> device = model_->processes[process].busiest_device;
  return device && !time.empty() ? std::optional(Moment{*device, time}) : std::nullopt;
}

std::optional<uint32_t> MomentFinder::FindDevice(const DeviceId& id) const {
  for (uint32_t number = 0; const DeviceRow& row : report_->devices) {
    if (row.rank == id.rank && row.device == id.device && row.file == id.file) return number;
    ++number;
  }
  return std::nullopt;
}

std::optional<Moment> MomentFinder::ClearestCaseOf(const Finding& finding) const {
  switch (finding.topic) {
    case Finding::kRun:
    case Finding::kPath:
      break;
    case Finding::kCutFile:
      return EndOfFile(finding.name);
    case Finding::kIdle:
      return LongestGap(finding.name);
    case Finding::kCommunication:
      return LongestCollective();
    case Finding::kStraggler:
      return OfStraggler(report_->stragglers.at(0));
    case Finding::kTransfers:
      return LongestWhere([&](const Model::Group& group) {
        if (finding.name.empty()) return group.is_transfer();
        return group.is_copy() && kDirectionNames.at(group.direction()) == finding.name;
      });
    case Finding::kGraphs:
      return LongestWhere(&Model::Group::is_graph);
    case Finding::kAnomaly:
      return Of(report_->anomalies.at(0));
    case Finding::kOperator:
      return LongestOfOperator(finding.name);
    case Finding::kKernel:
    case Finding::kCounters:
      return finding.duration_ns ? LaunchThatTook(finding.name, *finding.duration_ns)
                                 : LongestOfKernel(finding.name);
    case Finding::kMemory:
      return report_->memory ? Of(report_->memory->devices.at(0)) : std::nullopt;
  }
  return std::nullopt;
}

std::optional<Moment> MomentFinder::EndOfFile(std::string_view file) const {
  for (uint32_t number = 0; const Model::Device& device : model_->devices) {
    const Extent& work = device.totals.work;
    if (report_->devices[number].file == file && !work.empty())
      return Moment{number, {work.last_ns, work.last_ns}};
    ++number;
  }
  return std::nullopt;
}

// One in that range of the host goes before any other.
std::optional<Moment> MomentFinder::LongestGap(std::string_view range) const {
  std::pair<bool, Gap> best;
  for (const auto& [key, bin] : analysis_->sweep.bins) {
    if (bin.longest_gap.length_ns == 0) continue;
    const uint32_t label = analysis_->sweep.LabelOf(bin.longest_gap);
    if (label != model_->untraced)
      best = std::max(best, {model_->labels[label].name == range, bin.longest_gap});
  }
  const Gap& gap = best.second;
  if (gap.length_ns == 0) return std::nullopt;
  return Moment{gap.device, {gap.start_ns, gap.start_ns + gap.length_ns}};
}

std::optional<Moment> MomentFinder::LongestCollective() const {
  const std::vector<Collective>& all = analysis_->collectives.all;
  if (all.empty()) return std::nullopt;
  return Of(*std::ranges::max_element(
      all, {}, [](const Collective& own) { return own.skew_ns() + own.duration_ns; }));
}

std::optional<Moment> MomentFinder::LongestWhere(
    const std::function<bool(const Model::Group&)>& is_wanted) const {
  LongestWork longest;
  for (const auto& [group, work] : analysis_->sweep.longest_work) {
    if (is_wanted(model_->groups[group])) longest.Merge(work);
  }
  return Of(longest);
}

// It is the longest of a launch shape, or of that shape's launches for one operator.
std::optional<Moment> MomentFinder::LaunchThatTook(std::string_view kernel,
                                                   int64_t duration_ns) const {
  const auto is_it = [&](const LongestWork& work) {
    return work.record.duration_ns() == duration_ns &&
           model_->groups[work.record.subject].key->name == kernel;
  };
  for (const auto& [group, work] : analysis_->sweep.longest_work) {
    if (is_it(work)) return Of(work);
  }
  for (const auto& [key, work] : analysis_->attribution.operators) {
    if (is_it(work.longest)) return Of(work.longest);
  }
  return std::nullopt;
}

}  // namespace penrose::analyze
