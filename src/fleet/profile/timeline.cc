#include "fleet/profile/timeline.h"

#include <algorithm>
#include <optional>
#include <queue>

namespace penrose::profile {
namespace {

constexpr auto kComputeClasses = static_cast<int64_t>(trace::KernelClass::kCommunication);
constexpr int64_t kPrecisions = trace::kPrecisionNames.size();
constexpr int64_t kComputeBins = kComputeClasses * kPrecisions;

// Bins are those of the full layout. Their order is also their precedence.
constexpr int64_t BinOf(Stall stall) { return kComputeBins + static_cast<int64_t>(stall); }

int64_t BinOf(const Interval& interval) {
  if (interval.is_copy) return BinOf(Stall::kExposedCopy);
  if (interval.kernel_class == trace::KernelClass::kCommunication)
    return BinOf(Stall::kExposedCommunication);
  return (static_cast<int64_t>(interval.kernel_class) * kPrecisions) +
         static_cast<int64_t>(interval.precision);
}

void AddTime(int64_t bin, double nanoseconds, Tally& tally) {
  tally.Add(Measure::kTimeByClassAndPrecision, bin, nanoseconds);
  tally.Add(Measure::kTimeByClass,
            bin < kComputeBins ? bin / kPrecisions : kComputeClasses + bin - kComputeBins,
            nanoseconds);
}

class Sweep {
 public:
  Sweep(int64_t start_ns, Tally& tally) : now_(start_ns), tally_(&tally) {}

  void Start(const Interval& interval) {
    EndUpTo(interval.start_ns);
    Advance(interval.start_ns);
    const int64_t bin = BinOf(interval);
    ends_.emplace(interval.end_ns, bin);
    const auto place = PlaceOf(bin);
    if (place != running_.end() && place->first == bin) {
      ++place->second;
    } else {
      running_.emplace(place, bin, 1);
    }
    if (bin < kComputeBins) ++computing_;
  }

  void EndUpTo(int64_t time) {
    for (; !ends_.empty() && ends_.top().first <= time; ends_.pop()) {
      const auto [end, bin] = ends_.top();
      Advance(end);
      if (const auto place = PlaceOf(bin); --place->second == 0) running_.erase(place);
      if (bin < kComputeBins) --computing_;
    }
  }

  const WallTime& wall_time() const { return wall_time_; }

 private:
  using End = std::pair<int64_t, int64_t>;

  // Bins in order, each with its number of intervals. There are seldom more than three.
  using Running = std::vector<std::pair<int64_t, int>>;

  Running::iterator PlaceOf(int64_t bin) {
    return std::ranges::find_if(running_, [&](const auto& entry) { return entry.first >= bin; });
  }

  void Advance(int64_t time) {
    const auto elapsed = static_cast<double>(time - now_);
    now_ = time;
    if (running_.empty()) {
      wall_time_.idle += elapsed;
      return;
    }
    const int64_t first_bin = running_.begin()->first;
    (first_bin == BinOf(Stall::kExposedCopy) ? wall_time_.copies : wall_time_.kernels) += elapsed;
    if (computing_ == 0) {
      AddTime(first_bin, elapsed, *tally_);
      return;
    }
    for (const auto& [bin, kernels] : running_) {
      if (bin < kComputeBins) AddTime(bin, elapsed * kernels / computing_, *tally_);
    }
  }

  int64_t now_;
  Tally* tally_;
  std::priority_queue<End, std::vector<End>, std::greater<>> ends_;
  Running running_;
  int computing_ = 0;
  WallTime wall_time_;
};

}  // namespace

WallTime TallyTimeline(std::span<const Interval> intervals, Tally& tally) {
  if (intervals.empty()) return {};
  Sweep sweep(intervals.front().start_ns, tally);
  std::optional<int64_t> kernels_end;
  for (const Interval& interval : intervals) {
    sweep.Start(interval);
    if (interval.is_copy) continue;
    if (kernels_end) tally.Add(Measure::kGap, interval.start_ns - *kernels_end, 1);
    kernels_end = std::max(kernels_end.value_or(interval.end_ns), interval.end_ns);
  }
  sweep.EndUpTo(INT64_MAX);
  return sweep.wall_time();
}

void TallyIdle(double nanoseconds, Tally& tally) {
  AddTime(BinOf(Stall::kIdle), nanoseconds, tally);
}

void TallyAlone(const Interval& kernel, Tally& tally) {
  AddTime(BinOf(kernel), static_cast<double>(kernel.end_ns - kernel.start_ns), tally);
}

}  // namespace penrose::profile
