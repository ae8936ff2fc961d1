#include "analyze/model.h"

#include "analyze/short_names.h"
#include "trace/model/device_names.h"

namespace penrose::analyze {
namespace {

// All sources share these.
constexpr int64_t kMostBins = 32768;
constexpr int64_t kMostColumns = 16384;

// Takes the devices of one file. False, with nothing changed, unless it records the rank of each.
bool ApplyRecordedRanks(const Totals& totals, std::span<Model::Device> devices) {
  const auto facts = totals.sources.find(devices.front().source);
  if (facts == totals.sources.end()) return false;
  const std::map<int64_t, int64_t>& ranks = facts->second.ranks;
  const auto is_recorded = [&](const Model::Device& device) { return ranks.contains(device.rank); };
  if (!std::ranges::all_of(devices, is_recorded)) return false;
  for (Model::Device& device : devices) device.rank = ranks.at(device.rank);
  return true;
}

}  // namespace

void WorkSum::Merge(const WorkSum& other) {
  extent.Merge(other.extent);
  kernels += other.kernels;
  kernel_ns += other.kernel_ns;
  graph_ns += other.graph_ns;
}

void LongestWork::Merge(const LongestWork& other) {
  const int64_t more_ns = other.record.duration_ns() - record.duration_ns();
  if (more_ns > 0 || (more_ns == 0 && other.record < record)) record = other.record;
}

Model::Model(const Totals& totals, std::span<const std::optional<int64_t>> named_ranks)
    : sources(named_ranks.size()) {
  AddGroups(totals);
  AddLanes(totals);
  NameDevices(totals);
  NumberRanks(totals, named_ranks);
  FindMainDevices();
  FindMainThreads();
  AddLabels(totals);
  AddScopes(totals);
  ChooseStepLabels(totals);
  CutSources();
}

void Model::AddGroups(const Totals& totals) {
  std::set<std::string_view> names;
  for (const auto& [key, group] : totals.groups) names.insert(key.name);
  const std::map<std::string_view, std::string> short_names = ShortNamesOf(names);
  for (const auto& [key, group] : totals.groups) {
    const trace::Family* family = nullptr;
    timeline::Activity activity = key.kind == GroupKey::kGraph ? timeline::kGraph : timeline::kCopy;
    if (key.kind == GroupKey::kKernel || key.kind == GroupKey::kCounterRange) {
      const bool has_same_name = !groups.empty() && groups.back().key->name == key.name;
      family = has_same_name ? groups.back().family : &FindFamily(trace::ParseKernelName(key.name));
      const bool communicates = family->kernel_class == trace::KernelClass::kCommunication;
      activity = communicates ? timeline::kCommunication : timeline::kCompute;
    }
    const int64_t median = group.durations.Percentile(50);
    groups.push_back({&key, &group, family, activity, median, FixedLog(median),
                      group.durations.sum(), short_names.at(key.name)});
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
    processes[process].key = process_key;
    if (totals.waits.contains(process_key))
      processes[process].last_wait = totals.waits.at(process_key);
    (key.is_host ? processes[process].host : processes[process].streams).Merge(lane);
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
    const Wide work = work_by_process[{device, process}] += lane.work_ns();
    if (work > work_by_process[{device, devices[device].process}])
      devices[device].process = process;
    std::optional<uint32_t>& busiest = processes[process].busiest_device;
    if (!busiest || work > work_by_process[{*busiest, process}]) busiest = device;
    sources[key.source].work.Merge(lane.work);
  }
  for (Lane& lane : lanes) {
    lane.drives_gpu = lane.totals->launch_calls > 0 || lane.totals->windows > 0 ||
                      !processes[lane.process].has_launch_calls();
  }
}

void Model::NameDevices(const Totals& totals) {
  for (const auto& [source, facts] : totals.sources) {
    const auto own = std::ranges::equal_range(devices, source, {}, &Device::source);
    for (Device& device : own) {
      trace::DeviceNames names;
      for (const auto& [id, given] : facts.device_names) {
        const bool agree = std::ranges::count(given, given[0]) == std::ssize(given);
        // Of traces that were joined end to end, each is one of the file's ranks.
        const bool is_by_rank = own.front().rank == 0 && own.back().rank + 1 == std::ssize(given);
        if (agree || is_by_rank) {
          names.Add(id, given[agree ? 0 : device.rank]);
        } else {
          names.Add(id, "");
          sources[source].has_ambiguous_names = true;
        }
      }
      device.name = names.NameOf(device.id);
    }
  }
}

// A rank is the one that its file records. Failing that, a file of several ranks keeps its own
// numbers for them. Any other file has the rank in its name, or else its position, or the next
// number that is free.
void Model::NumberRanks(const Totals& totals, std::span<const std::optional<int64_t>> named_ranks) {
  struct File {
    int64_t position;
    std::span<Device> devices;
  };
  std::vector<File> unranked;
  std::set<int64_t> taken;
  std::set<int64_t> named;
  int64_t position = 0;
  for (auto first = devices.begin(); first != devices.end(); ++position) {
    const std::span<Device> own =
        std::ranges::equal_range(first, devices.end(), first->source, {}, &Device::source);
    first += std::ssize(own);
    if (ApplyRecordedRanks(totals, own) || own.front().rank != 0 || own.back().rank != 0) {
      for (const Device& device : own) taken.insert(device.rank);
      continue;
    }
    unranked.push_back({position, own});
    const std::optional<int64_t> name = named_ranks[own.front().source];
    if (name && !named.insert(*name).second) has_clashing_names = true;
  }
  if (!has_clashing_names) taken.merge(named);
  for (const File& file : unranked) {
    const std::optional<int64_t> name =
        has_clashing_names ? std::nullopt : named_ranks[file.devices.front().source];
    int64_t rank = name.value_or(file.position);
    while (!name && !taken.insert(rank).second) ++rank;
    for (Device& device : file.devices) {
      device.rank = rank;
      device.has_own_rank = name.has_value();
    }
  }
}

std::optional<int64_t> Model::RankOf(uint32_t process) const {
  const auto found = std::ranges::find(devices, process, &Device::process);
  return found != devices.end() ? std::optional(found->rank) : std::nullopt;
}

void Model::AddLabels(const Totals& totals) {
  for (const auto& [name, ranges] : totals.labels) {
    if (name == kWindowLabel) window_label = static_cast<uint32_t>(labels.size());
    labels.push_back({.name = name,
                      .is_data_loader = timeline::IsDataLoader(name),
                      .is_programs_own = ranges.is_programs_own});
  }
  no_range = static_cast<uint32_t>(labels.size());
  untraced = no_range + 1;
  labels.push_back({kNoRange});
  labels.push_back({kUntraced});
}

void Model::AddScopes(const Totals& totals) {
  static const ScopeKey none{.name = std::string(kNoOperator)};
  for (const auto& [key, count] : totals.scopes) scopes.push_back({&key});
  no_operator = static_cast<uint32_t>(scopes.size());
  scopes.push_back({&none});
}

bool Model::HasScopes(ScopeKey::Kind kind) const {
  return std::ranges::binary_search(std::span(scopes).first(no_operator), kind, {},
                                    [](const Scope& scope) { return scope.key->kind; });
}

void Model::FindMainThreads() {
  const auto order_of = [&](uint32_t lane) {
    return std::pair(!lanes[lane].totals->runs_autograd, lanes[lane].totals->launch_calls);
  };
  for (uint32_t lane = 0; lane < lanes.size(); ++lane) {
    std::optional<uint32_t>& main = processes[lanes[lane].process].main_thread;
    if (lanes[lane].totals->launch_calls > 0 && (!main || order_of(lane) > order_of(*main)))
      main = lane;
  }
}

void Model::ChooseStepLabels(const Totals& totals) {
  const auto evidence_of = [&](uint32_t label) {
    const StepEvidence by_name = timeline::StepEvidenceOf(labels[label].name);
    const bool is_numbered = totals.labels.at(std::string(labels[label].name)).numbered_steps > 0;
    return std::max(by_name, is_numbered ? StepEvidence::kNumberedStep : StepEvidence::kNone);
  };
  const auto durations_of = [&](uint32_t label) {
    return totals.labels.at(std::string(labels[label].name)).durations;
  };
  const int64_t launchers = std::max<int64_t>(
      std::ranges::count_if(processes,
                            [](const Process& process) { return !process.streams.work.empty(); }),
      1);
  // A mark that comes only once in a process may enclose the steps of another kind.
  std::tuple<bool, StepEvidence, Wide> best(false, StepEvidence::kNone, 0);
  for (uint32_t label = 0; label < no_range; ++label) {
    const StepEvidence evidence = evidence_of(label);
    const bool recurs = IsWholeStep(evidence) && durations_of(label).count > launchers;
    const std::tuple own(recurs, evidence, durations_of(label).sum);
    if (evidence == StepEvidence::kNone || own <= best) continue;
    best = own;
    step_label = label;
    step_evidence = evidence;
  }
  if (!step_label) return;
  const std::string_view stem = timeline::StemOf(labels[*step_label].name);
  int64_t marks = 0;
  for (uint32_t label = 0; label < no_range; ++label) {
    labels[label].marks_steps =
        label == step_label || (IsWholeStep(step_evidence) && evidence_of(label) == step_evidence &&
                                timeline::StemOf(labels[label].name) == stem);
    if (labels[label].marks_steps) marks += durations_of(label).count;
  }
  has_too_many_steps = marks > timeline::kMostSteps * std::ssize(processes);
  if (has_too_many_steps) step_label.reset();
}

void Model::FindMainDevices() {
  std::map<int64_t, Wide> most;
  for (const Device& device : devices)
    most[device.source] = std::max(most[device.source], device.totals.work_ns());
  for (Device& device : devices)
    device.is_main = 10 * device.totals.work_ns() >= most[device.source];
}

void Model::CutSources() {
  std::map<int64_t, int64_t> events;
  for (const Device& device : devices)
    events[device.source] += device.totals.kernels + device.totals.copies + device.totals.graphs;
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
