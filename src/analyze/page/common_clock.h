#pragma once

#include "analyze/analysis.h"
#include "common/base/json.h"

namespace penrose::analyze {

// A time on one device that the page can show, on the clock of that device's file.
struct Moment {
  bool operator==(const Moment& other) const {
    return device == other.device && time.first_ns == other.time.first_ns &&
           time.last_ns == other.time.last_ns;
  }

  uint32_t device = 0;
  Extent time;
};

// The timeline's one axis, on which the first work of any GPU is at 0. Collectives tell how ranks'
// clocks relate, and other files are taken at their word. A run whose time overlaps no other's also
// starts at 0, as it would otherwise be out of sight.
class CommonClock {
 public:
  explicit CommonClock(const Analysis& analysis);

  int64_t FromProcess(uint32_t process, int64_t time_ns) const {
    return Narrow(time_ns + shifts_ns_[process]);
  }
  int64_t ToProcess(uint32_t process, int64_t time_ns) const {
    return Narrow(time_ns - shifts_ns_[process]);
  }
  int64_t FromDevice(uint32_t device, int64_t time_ns) const {
    return FromProcess(model_->devices[device].process, time_ns);
  }
  // Null for none.
  Json ToJson(const std::optional<Moment>& moment) const;

  // To the end of the last work.
  int64_t length_ns() const { return length_ns_; }
  // How far from its true place drift puts any GPU's arrival at a collective, beside the last
  // one's.
  int64_t DriftNs(const Collectives& collectives) const;
  bool has_separate_runs() const { return has_separate_runs_; }

 private:
  const Model* model_;
  // By process.
  std::vector<Wide> shifts_ns_;
  int64_t length_ns_ = 0;
  bool has_separate_runs_ = false;
};

}  // namespace penrose::analyze
