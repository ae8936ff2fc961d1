#include "analyze/sweep_result.h"

namespace penrose::analyze {

uint32_t MainLabel(const TimeByLabel& times) {
  return std::ranges::max_element(times, {}, [](const auto& entry) { return entry.second; })->first;
}

void DeviceTime::Merge(const DeviceTime& other) {
  MergeInto(busy, other.busy);
  MergeInto(idle, other.idle);
  queued_idle_ns += other.queued_idle_ns;
  unexplained_idle_ns += other.unexplained_idle_ns;
  communication_kernels += other.communication_kernels;
  communication_ns += other.communication_ns;
  MergeInto(copying_ns, other.copying_ns);
  MergeInto(exposed_ns, other.exposed_ns);
  MergeInto(columns, other.columns);
}

void SlowEvents::Merge(const SlowEvents& other) {
  events += other.events;
  lost_ns += other.lost_ns;
  duration_ns += other.duration_ns;
  lost_beside_transfer_ns += other.lost_beside_transfer_ns;
  worst = std::max(worst, other.worst);
}

void Bin::Merge(const Bin& other) {
  slow_kernels.Merge(other.slow_kernels);
  slow_copies.Merge(other.slow_copies);
  slow_extent.Merge(other.slow_extent);
  longest_gap = std::max(longest_gap, other.longest_gap);
}

void TransferEffects::Merge(const TransferEffects& other) {
  kernels += other.kernels;
  wait_ns += other.wait_ns;
  size_and_wait.Merge(other.size_and_wait);
  latency_and_wait.Merge(other.latency_and_wait);
  size_and_slowdown.Merge(other.size_and_slowdown);
  latency_and_slowdown.Merge(other.latency_and_slowdown);
  slowdown.Merge(other.slowdown);
}

void LaunchSamples::Add(const LaunchSample& sample) {
  if (!Wants(sample.order)) return;
  samples_.push_back(sample);
  if (samples_.size() < 2 * size_) return;
  samples_ = Kept();
  bar_ = samples_.back().order;
}

void LaunchSamples::Merge(const LaunchSamples& other) {
  for (const LaunchSample& sample : other.samples_) Add(sample);
}

std::vector<LaunchSample> LaunchSamples::Kept() const {
  std::vector<LaunchSample> kept = samples_;
  std::ranges::sort(kept);
  kept.resize(std::min(kept.size(), size_));
  return kept;
}

void TimeInSteps::Merge(const TimeInSteps& other) {
  MergeInto(busy, other.busy);
  MergeInto(idle_in_leads, other.idle_in_leads);
  MergeInto(idle_in_cores, other.idle_in_cores);
  MergeInto(idle_in_tails, other.idle_in_tails);
}

uint32_t SweepResult::LabelOf(const Gap& gap) const {
  return gap.label != Gap::kCut ? gap.label : MainLabel(cut_gaps.at({gap.device, gap.start_ns}));
}

void SweepResult::Merge(const SweepResult& other) {
  MergeInto(devices, other.devices);
  idle.Merge(other.idle);
  MergeInto(step_idle, other.step_idle);
  in_steps.Merge(other.in_steps);
  MergeInto(contradictions, other.contradictions);
  MergeInto(unsampled_ns, other.unsampled_ns);
  MergeInto(cut_gaps, other.cut_gaps);
  MergeInto(bins, other.bins);
  launch_delays.Merge(other.launch_delays);
  queue_times.Merge(other.queue_times);
  MergeInto(effects, other.effects);
  slowdown_beside_transfer.Merge(other.slowdown_beside_transfer);
  slowdown_otherwise.Merge(other.slowdown_otherwise);
  random_launches.Merge(other.random_launches);
  slowest_launches.Merge(other.slowest_launches);
  MergeInto(longest_work, other.longest_work);
}

}  // namespace penrose::analyze
