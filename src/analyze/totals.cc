#include "analyze/totals.h"

namespace penrose::analyze {

void CounterTotals::Merge(const CounterTotals& other) {
  MergeInto(percentages, other.percentages);
  operations.Merge(other.operations);
  dram_bytes.Merge(other.dram_bytes);
}

void GroupTotals::Merge(const GroupTotals& other) {
  events += other.events;
  durations.Merge(other.durations);
  bytes.Merge(other.bytes);
  if (other.counters.empty()) return;
  counters.resize(1);
  counters[0].Merge(other.counters[0]);
}

void LaneTotals::Merge(const LaneTotals& other) {
  kernels += other.kernels;
  kernel_ns += other.kernel_ns;
  copies += other.copies;
  copy_ns += other.copy_ns;
  work.Merge(other.work);
  launch_calls += other.launch_calls;
  windows += other.windows;
}

// Of names that disagree the greatest stands, whichever came first.
void SourceFacts::Merge(const SourceFacts& other) {
  ranks.insert(other.ranks.begin(), other.ranks.end());
  for (const auto& [device, name] : other.device_names)
    device_names[device] = std::max(device_names[device], name);
}

void SeriesTotals::Merge(const SeriesTotals& other) {
  values.Merge(other.values);
  least = std::min(least, other.least);
  most = std::max(most, other.most);
}

void Totals::Merge(const Totals& other) {
  MergeInto(groups, other.groups);
  MergeInto(lanes, other.lanes);
  MergeInto(windows, other.windows);
  MergeInto(labels, other.labels);
  MergeInto(sources, other.sources);
  MergeInto(series, other.series);
  launch_calls.Merge(other.launch_calls);
}

}  // namespace penrose::analyze
