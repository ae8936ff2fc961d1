#pragma once

#include "analyze/host_timeline.h"
#include "analyze/survey.h"
#include "analyze/timeline.h"

namespace penrose::analyze {

// Accounts for each instant of one device's time within one slice.
//
// All work that it knows of has started, so each activity's union runs from now to that activity's
// latest end. That end is all that it needs of the work before the slice.
class DeviceClock {
 public:
  // All must outlast it.
  DeviceClock(const Model& model, const Survey& survey, uint32_t device, const Window& window,
              const HostTimeline& host, Timeline& timeline);

  // Accounts for the time up to the start of the next work.
  void AdvanceTo(int64_t time_ns);
  void Occupy(size_t activity, int64_t until_ns) {
    until_ns_.at(activity) = std::max(until_ns_.at(activity), until_ns);
    busy_until_ns_ = std::max(busy_until_ns_, until_ns);
  }
  // The gap that AdvanceTo() has just ended, with its label; its length is 0 if there was none.
  Gap GapBefore(int64_t time_ns, int64_t label_if_at_least_ns);
  // Accounts for the rest of the slice.
  void Finish();

  DeviceTime& time() { return *time_; }

 private:
  void AddBusy(Use use, int64_t from_ns, int64_t to_ns);
  void AddIdle(uint32_t label, int64_t from_ns, int64_t to_ns);
  void DivideGap(int64_t to_ns, TimeByLabel& times) const;

  const Model::Source* source_;
  uint32_t device_;
  const HostTimeline* host_;
  Timeline* timeline_;
  DeviceTime* time_;
  int64_t begin_ns_;
  int64_t now_ns_;
  int64_t end_ns_;
  bool goes_on_;
  std::array<int64_t, kActivities> until_ns_{};
  int64_t busy_until_ns_ = INT64_MIN;

  size_t host_cursor_ = 0;
  const Step* first_of_all_steps_;
  // Those of its process that are not over yet.
  std::span<const Step> steps_;
  // The map entries that were last added to.
  std::pair<uint32_t, Wide*> idle_entry_{0, nullptr};
  std::pair<int64_t, TimeByUse*> column_end_and_entry_{INT64_MIN, nullptr};
};

}  // namespace penrose::analyze
