#include "analyze/model.h"

#include <set>

#include "trace/model/device_names.h"

namespace penrose::analyze {
namespace {

// All sources share these.
constexpr int64_t kMostBins = 32768;
constexpr int64_t kMostColumns = 16384;
}  // namespace

Model::Model(const Totals& totals, size_t files) : sources(files) {
  AddGroups(totals);
  AddLanes(totals);
  NameDevices(totals);
  FindMainDevices();
  AddLabels(totals);
  CutSources();
}

void Model::AddGroups(const Totals& totals) {
  for (const auto& [key, group] : totals.groups) {
    const trace::Family* family = nullptr;
    timeline::Activity activity = timeline::kCopy;
    if (key.kind != GroupKey::kCopy) {
      const bool has_same_name =
          !groups.empty() && !groups.back().is_copy() && groups.back().key->name == key.name;
      family = has_same_name ? groups.back().family : &FindFamily(trace::ParseKernelName(key.name));
      const bool communicates = family->kernel_class == trace::KernelClass::kCommunication;
      activity = communicates ? timeline::kCommunication : timeline::kCompute;
    }
    const int64_t median = group.durations.Percentile(50);
    groups.push_back(
        {&key, &group, family, activity, median, FixedLog(median), group.durations.sum()});
  }
}

void Model::AddLanes(const Totals& totals) {
  std::map<ProcessKey, uint32_t> process_numbers;
  std::map<std::array<int64_t, 3>, uint32_t> device_numbers;
  std::map<std::pair<uint32_t, uint32_t>, Wide> work_by_process;
  for (const auto& [key, lane] : totals.lanes) {
    const ProcessKey process_key = {key.source, key.rank, key.process};
    const uint32_t process =
        process_numbers.try_emplace(process_key, process_numbers.size()).first->second;
    processes.resize(process_numbers.size());
    if (lane.windows > 0) processes[process].windows = &totals.windows.at(process_key);
    processes[process].has_launch_calls |= lane.launch_calls > 0;
    lanes.push_back({&key, &lane, process});
    process_of_lane.push_back(process);
    if (key.is_host) continue;

    const auto [entry, is_new] =
        device_numbers.try_emplace({key.source, key.rank, key.device}, devices.size());
    if (is_new)
      devices.push_back(
          {.source = key.source, .rank = key.rank, .id = key.device, .process = process});
    const uint32_t device = lanes.back().device = entry->second;
    devices[device].totals.Merge(lane);
    const Wide work = work_by_process[{device, process}] += lane.kernel_ns + lane.copy_ns;
    if (work > work_by_process[{device, devices[device].process}])
      devices[device].process = process;
    sources[key.source].work.Merge(lane.work);
  }
  for (Lane& lane : lanes) {
    lane.drives_gpu = lane.totals->launch_calls > 0 || lane.totals->windows > 0 ||
                      !processes[lane.process].has_launch_calls;
  }
}

// A file that merges ranks names them in its events. Files that name none count from 0.
void Model::NameDevices(const Totals& totals) {
  std::set<int64_t> merged_sources;
  std::map<int64_t, int64_t> positions;
  for (const Device& device : devices) {
    if (device.rank != 0) merged_sources.insert(device.source);
    positions.try_emplace(device.source, positions.size());
  }
  for (Device& device : devices) {
    const auto found = totals.sources.find(device.source);
    const SourceFacts facts = found == totals.sources.end() ? SourceFacts() : found->second;
    trace::DeviceNames names;
    for (const auto& [id, name] : facts.device_names) names.Add(id, name);
    device.name = names.NameOf(device.id);
    if (!merged_sources.contains(device.source))
      device.rank = facts.ranks.empty() ? positions[device.source] : *facts.ranks.begin();
  }
}

void Model::AddLabels(const Totals& totals) {
  std::pair<StepEvidence, Wide> best(StepEvidence::kNone, 0);
  for (const auto& [name, ranges] : totals.labels) {
    const auto number = static_cast<uint32_t>(labels.size());
    labels.push_back({name, timeline::IsDataLoader(name)});
    if (name == kWindowLabel) window_label = number;
    const std::pair evidence(timeline::StepEvidenceOf(name), ranges.sum);
    if (evidence.first != StepEvidence::kNone && evidence > best) {
      best = evidence;
      has_too_many_steps = ranges.count > timeline::kMostSteps;
      step_label = number;
    }
  }
  step_evidence = best.first;
  if (has_too_many_steps) step_label.reset();
  no_range = static_cast<uint32_t>(labels.size());
  untraced = no_range + 1;
  labels.push_back({kNoRange});
  labels.push_back({kUntraced});
}

void Model::FindMainDevices() {
  const auto work_of = [](const Device& device) {
    return device.totals.kernel_ns + device.totals.copy_ns;
  };
  std::map<int64_t, Wide> most;
  for (const Device& device : devices)
    most[device.source] = std::max(most[device.source], work_of(device));
  for (Device& device : devices) device.is_main = 10 * work_of(device) >= most[device.source];
}

void Model::CutSources() {
  std::map<int64_t, int64_t> events;
  for (const Device& device : devices)
    events[device.source] += device.totals.kernels + device.totals.copies;
  for (const auto& [number, count] : events) {
    Source& source = sources[number];
    const int64_t bins =
        std::max<int64_t>(std::min(count / 16, kMostBins / std::ssize(events)), 64);
    const int64_t columns = std::clamp<int64_t>(kMostColumns / std::ssize(devices), 64, 4096);
    source.bin_ns = (source.work.length_ns() / bins) + 1;
    source.column_ns = (source.work.length_ns() / columns) + 1;
  }
}

}  // namespace penrose::analyze
