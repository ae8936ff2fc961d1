#pragma once

#include "analyze/contradictions.h"
#include "analyze/operators/idle_time.h"

// What can only be learned from events in the order of time. Slices' results add up to the whole.
namespace penrose::analyze {

// Nanoseconds by label.
using TimeByLabel = std::map<uint32_t, Wide>;
// The label that has the most; `times` is not empty.
uint32_t MainLabel(const TimeByLabel& times);

// Each instant from a device's first work to its last counts once, as one of these or as idle.
enum Use : uint8_t { kComputing, kOnlyCommunicating, kOnlyCopying, kInWholeGraph };
constexpr size_t kUses = 4;
using TimeByUse = std::array<int64_t, kUses>;

struct DeviceTime {
  void Merge(const DeviceTime& other);
  template <typename Archive>
  void serialize(Archive& archive) {
    archive(busy, idle, queued_idle_ns, unexplained_idle_ns, communication_kernels,
            communication_ns, copying_ns, exposed_ns, columns);
  }

  TimeByUse busy{};
  TimeByLabel idle;
  // Idle although the next work had been launched.
  int64_t queued_idle_ns = 0;
  // Idle before work of which it is not known when it was launched.
  int64_t unexplained_idle_ns = 0;
  int64_t communication_kernels = 0;
  // Unions, hidden by other work or not.
  int64_t communication_ns = 0;
  std::array<int64_t, kDirections> copying_ns{};
  // The part of `copying_ns` with no kernel running.
  std::array<int64_t, kDirections> exposed_ns{};
  std::map<int64_t, TimeByUse> columns;
};

// Events that took longer than their group's limit.
struct SlowEvents {
  struct Worst {
    auto operator<=>(const Worst&) const = default;

    int64_t lost_ns = 0;
    int64_t duration_ns = 0;
    uint32_t group = 0;
    uint32_t device = 0;
  };
  void Merge(const SlowEvents& other);

  int64_t events = 0;
  // Beyond the usual.
  Wide lost_ns = 0;
  Wide duration_ns = 0;
  // By kernels that ran during a transfer.
  Wide lost_beside_transfer_ns = 0;
  Worst worst;
};

// A time in which a device did nothing.
struct Gap {
  // Stands for the label of a gap that crosses slices, which is in SweepResult::cut_gaps.
  static constexpr uint32_t kCut = UINT32_MAX;
  auto operator<=>(const Gap&) const = default;

  int64_t length_ns = 0;
  int64_t start_ns = 0;
  uint32_t device = 0;
  uint32_t label = 0;
};

// Of the work that starts in one bin of a source's time.
struct Bin {
  void Merge(const Bin& other);
  Wide lost_ns() const { return slow_kernels.lost_ns + slow_copies.lost_ns; }

  // Collectives are judged apart, with their sizes and the other ranks in view.
  SlowEvents slow_kernels;
  SlowEvents slow_copies;
  Extent slow_extent;
  Gap longest_gap;
};

// Between the transfers of one direction and the kernel that comes next after each. All values
// are logarithms. A kernel's wait is the time since the last kernel on its stream, and its
// slowdown is its duration over its group's median.
struct TransferEffects {
  void Merge(const TransferEffects& other);

  int64_t kernels = 0;
  Wide wait_ns = 0;
  Correlation size_and_wait;
  Correlation latency_and_wait;
  Correlation size_and_slowdown;
  Correlation latency_and_slowdown;
  Moments slowdown;
};

// One launch, for the chart. What is not known is -1.
struct LaunchSample {
  auto operator<=>(const LaunchSample&) const = default;

  // The least are kept.
  int64_t order;
  int64_t start_ns;
  int64_t duration_ns;
  uint32_t group;
  uint32_t device;
  int64_t queue_ns = -1;
  int64_t wait_ns = -1;
  int64_t transfer_bytes = -1;
  int64_t transfer_ns = -1;
  bool is_slow = false;
};

// The first few by their order, whatever the order of adding.
class LaunchSamples {
 public:
  explicit LaunchSamples(size_t size) : size_(size) {}

  bool Wants(int64_t order) const { return order <= bar_; }
  void Add(const LaunchSample& sample);
  void Merge(const LaunchSamples& other);
  std::vector<LaunchSample> Kept() const;

  template <typename Archive>
  void serialize(Archive& archive) {
    archive(samples_, bar_);
  }

 private:
  size_t size_;
  std::vector<LaunchSample> samples_;
  int64_t bar_ = INT64_MAX;
};

// The devices' time within all steps.
struct TimeInSteps {
  void Merge(const TimeInSteps& other);
  template <typename Archive>
  void serialize(Archive& archive) {
    archive(busy, idle_in_leads, idle_in_cores, idle_in_tails);
  }

  std::array<Wide, kUses> busy{};
  TimeByLabel idle_in_leads;
  TimeByLabel idle_in_cores;
  TimeByLabel idle_in_tails;
};

struct SweepResult {
  void Merge(const SweepResult& other);
  // The host's range for most of a bin's longest gap.
  uint32_t LabelOf(const Gap& gap) const;
  template <typename Archive>
  void serialize(Archive& archive) {
    archive(devices, idle, step_idle, in_steps, contradictions, unsampled_ns, cut_gaps, bins,
            launch_delays, queue_times, effects, slowdown_beside_transfer, slowdown_otherwise,
            random_launches, slowest_launches, longest_work);
  }

  std::map<uint32_t, DeviceTime> devices;
  IdleAttribution idle;
  // By the step's position, summed over its process's devices.
  std::map<size_t, TimeByLabel> step_idle;
  TimeInSteps in_steps;
  // By source.
  std::map<int64_t, Contradictions> contradictions;
  // By group: the kernel time that tracing windows stand for, beyond what they recorded.
  std::map<uint32_t, Wide> unsampled_ns;
  // By device and start.
  std::map<std::pair<uint32_t, int64_t>, TimeByLabel> cut_gaps;
  // By source and position; only those in which work starts.
  std::map<std::pair<int64_t, int64_t>, Bin> bins;
  // To a kernel's start, from the start and from the end of its launch call.
  Distribution launch_delays;
  Distribution queue_times;
  std::array<TransferEffects, kDirections> effects;
  // Of kernels that overlap a transfer, and of those that neither do nor follow one.
  Moments slowdown_beside_transfer;
  Moments slowdown_otherwise;
  LaunchSamples random_launches{400};
  LaunchSamples slowest_launches{80};
  // By group.
  std::map<uint32_t, LongestWork> longest_work;
};

}  // namespace penrose::analyze
