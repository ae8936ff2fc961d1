#include "analyze/device_clock.h"

namespace penrose::analyze {

DeviceClock::DeviceClock(const Model& model, const Survey& survey, uint32_t device,
                         const Window& window, const HostTimeline& host, Timeline& timeline)
    : source_(&model.sources[model.devices[device].source]),
      device_(device),
      host_(&host),
      timeline_(&timeline),
      time_(&timeline.devices[device]),
      begin_ns_(std::max(window.from_ns, model.devices[device].totals.work.first_ns)),
      now_ns_(begin_ns_),
      end_ns_(std::min(window.to_ns, model.devices[device].totals.work.last_ns)),
      goes_on_(end_ns_ == window.to_ns),
      first_of_all_steps_(survey.steps().data()),
      steps_(std::ranges::equal_range(survey.steps(), model.devices[device].process, {},
                                      &Step::process)) {
  until_ns_.fill(INT64_MIN);
}

void DeviceClock::AdvanceTo(int64_t time_ns) {
  if (time_ns <= now_ns_) return;
  const auto until = [&](int64_t end_ns) { return std::clamp(end_ns, now_ns_, time_ns); };
  const int64_t computed_ns = until(until_ns_[kCompute]);
  const int64_t communicated_ns = until(until_ns_[kCommunication]);
  const int64_t kernels_ns = std::max(computed_ns, communicated_ns);
  const int64_t busy_ns = until(busy_until_ns_);
  AddBusy(kComputing, now_ns_, computed_ns);
  AddBusy(kOnlyCommunicating, computed_ns, kernels_ns);
  AddBusy(kOnlyCopying, kernels_ns, busy_ns);
  time_->communication_ns += communicated_ns - now_ns_;
  for (size_t direction = 0; direction < kDirections; ++direction) {
    if (until_ns_.at(kFirstCopy + direction) <= now_ns_) continue;
    const int64_t copied_ns = until(until_ns_.at(kFirstCopy + direction));
    time_->copying_ns.at(direction) += copied_ns - now_ns_;
    time_->exposed_ns.at(direction) += std::max<int64_t>(copied_ns - kernels_ns, 0);
  }
  host_->Divide(
      busy_ns, time_ns, host_cursor_,
      [&](uint32_t label, int64_t from_ns, int64_t to_ns) { AddIdle(label, from_ns, to_ns); });
  now_ns_ = time_ns;
}

void DeviceClock::AddBusy(Use use, int64_t from_ns, int64_t to_ns) {
  time_->busy.at(use) += to_ns - from_ns;
  auto& [column_end_ns, entry] = column_end_and_entry_;
  while (from_ns < to_ns) {
    if (from_ns >= column_end_ns) {
      const int64_t column = (from_ns - source_->work.first_ns) / source_->column_ns;
      column_end_ns = source_->work.first_ns + (column * source_->column_ns) + source_->column_ns;
      entry = &time_->columns[column];
    }
    const int64_t end_ns = std::min(to_ns, column_end_ns);
    entry->at(use) += end_ns - from_ns;
    from_ns = end_ns;
  }
}

void DeviceClock::AddIdle(uint32_t label, int64_t from_ns, int64_t to_ns) {
  if (idle_entry_.second == nullptr || idle_entry_.first != label)
    idle_entry_ = {label, &time_->idle[label]};
  *idle_entry_.second += to_ns - from_ns;
  while (!steps_.empty() && steps_[0].end_ns <= from_ns) steps_ = steps_.subspan(1);
  for (const Step& step : steps_) {
    if (step.start_ns >= to_ns) break;
    timeline_->step_idle[&step - first_of_all_steps_][label] +=
        std::min(to_ns, step.end_ns) - std::max(from_ns, step.start_ns);
  }
}

void DeviceClock::DivideGap(int64_t to_ns, TimeByLabel& times) const {
  size_t cursor = host_cursor_;
  host_->Divide(
      std::max(busy_until_ns_, begin_ns_), to_ns, cursor,
      [&](uint32_t label, int64_t from_ns, int64_t end_ns) { times[label] += end_ns - from_ns; });
}

Gap DeviceClock::GapBefore(int64_t time_ns, int64_t label_if_at_least_ns) {
  if (busy_until_ns_ == INT64_MIN || busy_until_ns_ >= time_ns) return {};
  Gap gap{time_ns - busy_until_ns_, busy_until_ns_, device_, Gap::kCut};
  if (busy_until_ns_ < begin_ns_) {
    DivideGap(time_ns, timeline_->cut_gaps[{device_, busy_until_ns_}]);
  } else if (gap.length_ns >= label_if_at_least_ns) {
    TimeByLabel times;
    DivideGap(time_ns, times);
    gap.label = MainLabel(times);
  }
  return gap;
}

void DeviceClock::Finish() {
  if (end_ns_ <= begin_ns_) return;
  AdvanceTo(end_ns_);
  if (goes_on_ && busy_until_ns_ < end_ns_)
    DivideGap(end_ns_, timeline_->cut_gaps[{device_, busy_until_ns_}]);
}

}  // namespace penrose::analyze
