#include "analyze/shard.h"

#include <fmt/core.h>

#include <cmath>

#include "trace/timeline/labels.h"
#include "trace/timeline/steps.h"

namespace penrose::analyze {
namespace {

using timeline::kNoCorrelation;
using timeline::Record;

// A call that holds its thread this long explains idle time, as a range does.
constexpr int64_t kLongCallNs = 200'000;
// A program can make up names without end.
constexpr size_t kMaxLabels = 4096;
constexpr size_t kMaxSeries = 256;
constexpr size_t kMaxCachedHostNames = 16384;

int64_t SizeClass(std::optional<int64_t> bytes) {
  if (!bytes || *bytes < 0) return -1;
  const int shift =
      std::max(static_cast<int>(std::bit_width(static_cast<uint64_t>(*bytes))) - 4, 0);
  return *bytes >> shift << shift;
}

trace::Axes AxesOrVolume(const trace::Axes& axes, std::optional<int64_t> volume) {
  return axes[0] != 0 || !volume ? axes : trace::Axes{*volume, 1, 1};
}

int64_t Thousandths(double value) { return std::llround(std::clamp(value * 1000, -9e18, 9e18)); }

void AddCounters(const trace::Kernel& kernel, GroupTotals& group) {
  const auto totals = [&]() -> CounterTotals& {
    group.counters.resize(1);
    return group.counters[0];
  };
  const Wide weight = std::max<int64_t>(kernel.duration_ns.value_or(1), 1);
  for (size_t i = 0; i < kernel.counters.size(); ++i) {
    if (const auto& percent = kernel.counters.at(i))
      totals().percentages.at(i).Merge({weight, weight * Thousandths(std::min(*percent, 1e6))});
  }
  if (kernel.operations) totals().operations.Add(*kernel.operations);
  if (kernel.dram_bytes) totals().dram_bytes.Add(*kernel.dram_bytes);
}

template <typename Key, typename Value>
std::vector<const Key*> AddEntries(const std::vector<std::pair<Key, Value>>& entries,
                                   std::map<Key, Value>& totals) {
  std::vector<const Key*> keys;
  keys.reserve(entries.size());
  for (const auto& [key, value] : entries) {
    const auto entry = totals.try_emplace(key).first;
    entry->second.Merge(value);
    keys.push_back(&entry->first);
  }
  return keys;
}

}  // namespace

size_t Shard::HashShortKey::operator()(const ShortKey& key) const {
  size_t hash = 0;
  for (const int64_t part : key)
    hash = std::rotl(hash, 23) ^ (static_cast<size_t>(part) * 0x9E3779B97F4A7C15);
  return hash;
}

Shard::Shard(int64_t source, const Options& options, timeline::Spool& spool,
             const timeline::Renumbering& renumbering)
    : source_(source), writer_(spool, source, options.run_records, &renumbering) {}

uint32_t Shard::KernelGroup(GroupKey::Kind kind, const trace::Kernel& kernel) {
  const trace::Axes grid = AxesOrVolume(kernel.grid, kernel.grid_blocks);
  const trace::Axes block = AxesOrVolume(kernel.block, kernel.block_threads);
  const auto name = static_cast<int64_t>(kernel_names_.Intern(kernel.name));
  const auto [entry, is_new] = group_numbers_.try_emplace(
      {kind, name, grid[0], grid[1], grid[2], block[0], block[1], block[2]},
      static_cast<uint32_t>(groups_.size()));
  if (is_new)
    groups_.emplace_back(GroupKey{kind, std::string(kernel.name), grid, block}, GroupTotals{});
  GroupTotals& group = groups_[entry->second].second;
  ++group.events;
  if (kernel.duration_ns) group.durations.Add(*kernel.duration_ns);
  AddCounters(kernel, group);
  return entry->second;
}

uint32_t Shard::LaneOf(const LaneKey& key) {
  const auto [entry, is_new] = lane_numbers_.try_emplace(
      {key.rank, key.is_host ? 1 : 0, key.device, key.process, key.stream_or_thread},
      static_cast<uint32_t>(lanes_.size()));
  if (is_new) lanes_.emplace_back(key, LaneTotals{});
  return entry->second;
}

uint32_t Shard::StreamOf(const trace::Location& location) {
  return LaneOf(
      {source_, location.rank, false, location.device, location.process, location.stream});
}

void Shard::OnKernel(const trace::Kernel& kernel) {
  const uint32_t group = KernelGroup(GroupKey::kKernel, kernel);
  const uint32_t lane = StreamOf(kernel.location);
  LaneTotals& stream = lanes_[lane].second;
  ++stream.kernels;
  stream.kernel_ns += kernel.duration_ns.value_or(0);
  if (!kernel.start_ns || !kernel.duration_ns) return;
  const int64_t end_ns = *kernel.start_ns + *kernel.duration_ns;
  stream.work.Add(*kernel.start_ns, end_ns);
  writer_.Add(Record::kWork,
              {*kernel.start_ns, end_ns, kernel.correlation.value_or(kNoCorrelation), lane, group});
}

void Shard::OnCounterRange(const trace::Kernel& range) {
  KernelGroup(GroupKey::kCounterRange, range);
}

void Shard::OnCopy(const trace::Copy& copy) {
  const int64_t size_class = SizeClass(copy.bytes);
  const auto [entry, is_new] =
      group_numbers_.try_emplace({GroupKey::kCopy, static_cast<int64_t>(copy.kind), size_class},
                                 static_cast<uint32_t>(groups_.size()));
  if (is_new) {
    groups_.emplace_back(
        GroupKey{.kind = GroupKey::kCopy, .direction = copy.kind, .size_class = size_class},
        GroupTotals{});
  }
  GroupTotals& group = groups_[entry->second].second;
  ++group.events;
  group.durations.Add(copy.duration_ns);
  if (size_class >= 0) group.bytes.Add(copy.bytes.value_or(0));

  const uint32_t lane = StreamOf(copy.location);
  LaneTotals& stream = lanes_[lane].second;
  const int64_t end_ns = copy.start_ns + copy.duration_ns;
  ++stream.copies;
  stream.copy_ns += copy.duration_ns;
  stream.work.Add(copy.start_ns, end_ns);
  writer_.Add(Record::kWork, {copy.start_ns, end_ns, copy.correlation.value_or(kNoCorrelation),
                              lane, entry->second});
}

uint32_t Shard::NumberLabel(std::string label) {
  if (labels_.size() >= kMaxLabels && !label_numbers_.contains(label) && label != kWindowLabel &&
      timeline::StepEvidenceOf(label) == timeline::StepEvidence::kNone)
    label = kOtherRanges;
  const auto [entry, is_new] =
      label_numbers_.try_emplace(label, static_cast<uint32_t>(labels_.size()));
  if (is_new) labels_.emplace_back(std::move(label), Moments{});
  return entry->second;
}

void Shard::OnHostSpan(const trace::HostSpan& span) {
  if (host_meanings_.size() == kMaxCachedHostNames) {
    host_names_.Clear();
    host_meanings_.clear();
  }
  const size_t name = host_names_.Intern(span.name);
  if (name == host_meanings_.size()) host_meanings_.push_back({timeline::IsLaunchCall(span.name)});
  HostName& meaning = host_meanings_[name];
  const bool is_call = span.kind != trace::HostSpan::Kind::kRange;
  const bool is_launch = is_call && meaning.is_launch && span.correlation;
  const bool is_range = !is_call || span.duration_ns >= kLongCallNs;
  if (!is_launch && !is_range) return;

  const uint32_t lane = LaneOf({source_, span.rank, true, 0, span.process, span.thread});
  if (is_launch) {
    ++lanes_[lane].second.launch_calls;
    rest_.launch_calls.Add(span.duration_ns);
    writer_.Add(Record::kLaunch, {span.start_ns, span.start_ns + span.duration_ns,
                                  span.correlation.value_or(0), lane, 0});
  }
  if (is_range) {
    if (!meaning.label) meaning.label = NumberLabel(timeline::LabelOf(span.name));
    AddRange(lane, *meaning.label, span.start_ns, span.duration_ns);
  }
}

void Shard::OnWindow(const trace::Window& window) {
  const uint32_t lane = LaneOf({.source = source_, .is_host = true, .process = window.process});
  ++lanes_[lane].second.windows;
  rest_.windows[{source_, 0, window.process}].Add(window);
  AddRange(lane, NumberLabel(std::string(kWindowLabel)), window.start_ns, window.duration_ns);
}

void Shard::AddRange(uint32_t lane, uint32_t label, int64_t start_ns, int64_t duration_ns) {
  labels_[label].second.Add(duration_ns);
  writer_.Add(Record::kRange, {start_ns, start_ns + duration_ns, kNoCorrelation, lane, label});
}

void Shard::OnDevice(int64_t device, std::string_view name) {
  rest_.sources[source_].device_names[device] = name;
}

void Shard::OnRank(int64_t rank) { rest_.sources[source_].ranks.insert(rank); }

void Shard::OnReading(const trace::Reading& reading) {
  VisitNumbers(reading, [&](std::string_view name, const std::optional<double>& value) {
    if (value) OnSample(fmt::format("GPU {}: {}", reading.device, name), *value);
  });
}

void Shard::OnSample(std::string_view series, double value) {
  std::string name(series);
  if (rest_.series.size() >= kMaxSeries && !rest_.series.contains(name)) name = "(other series)";
  SeriesTotals sample{.least = Thousandths(value), .most = Thousandths(value)};
  sample.values.Add(sample.least);
  rest_.series[name].Merge(sample);
}

Shard::Keys Shard::AddTo(Totals& totals) {
  totals.Merge(rest_);
  return {AddEntries(lanes_, totals.lanes), AddEntries(groups_, totals.groups),
          AddEntries(labels_, totals.labels)};
}

}  // namespace penrose::analyze
