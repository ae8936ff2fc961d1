#include "fleet/profile/observer.h"

#include <cmath>

namespace penrose::profile {
namespace {

using trace::Counter;

// Past this, the end of a window empties the cache of names, which a live source could grow for
// ever.
constexpr size_t kMaxCachedNameBytes = size_t{2} << 20;
constexpr size_t kBytesPerCachedName = 128;

std::optional<int64_t> Whole(const std::optional<double>& value, double most = 100) {
  if (!value || !(*value >= 0)) return std::nullopt;
  return static_cast<int64_t>(std::min(*value, most));
}

void AddIfMeasured(Measure measure, std::optional<int64_t> value, double weight, Tally& tally) {
  if (value) tally.Add(measure, *value, weight);
}

void TallyCounters(const trace::Counters& counters, double weight, Tally& tally) {
  const auto percent = [&](Counter counter) {
    return Whole(counters.at(static_cast<size_t>(counter)));
  };
  const std::optional<int64_t> dram = percent(Counter::kDram);
  const std::optional<int64_t> tensor = percent(Counter::kTensor);
  AddIfMeasured(Measure::kDram, dram, weight, tally);
  AddIfMeasured(Measure::kSm, percent(Counter::kSm), weight, tally);
  AddIfMeasured(Measure::kTensor, tensor, weight, tally);
  AddIfMeasured(Measure::kOccupancy, percent(Counter::kOccupancy), weight, tally);
  AddIfMeasured(Measure::kL2HitRate, percent(Counter::kL2HitRate), weight, tally);
  if (dram && tensor) tally.Add(Measure::kDramByTensor, *tensor, weight, *dram);
}

void TallyValues(const trace::Kernel& kernel, double weight, Tally& tally) {
  AddIfMeasured(Measure::kGridSize, kernel.grid_blocks, weight, tally);
  AddIfMeasured(Measure::kBlockSize, kernel.block_threads, weight, tally);
  AddIfMeasured(Measure::kRegisters, kernel.registers_per_thread, weight, tally);
  AddIfMeasured(Measure::kSharedMemory, kernel.shared_bytes, weight, tally);
  TallyCounters(kernel.counters, weight, tally);
}

template <typename Event>
void SortByStart(std::vector<Event>& events) {
  if (!std::ranges::is_sorted(events, {}, &Event::start_ns))
    std::ranges::stable_sort(events, {}, &Event::start_ns);
}

}  // namespace

void SetActivity(const Layout& layout, double share, Profile& profile) {
  const size_t offset = layout.Named("activity").offset;
  profile.at(offset) =
      std::llround(std::clamp(share, 0.0, 1.0) * static_cast<double>(layout.mass()));
  profile.at(offset + 1) = layout.mass() - profile[offset];
}

const Observer::KernelType& Observer::TypeOf(std::string_view name) {
  const size_t id = names_.Intern(name);
  if (id == types_.size()) {
    const trace::KernelName parsed = trace::ParseKernelName(name);
    types_.push_back(
        {KernelToken(parsed.identity), trace::Classify(parsed), trace::FindPrecision(parsed)});
    name_bytes_ += name.size() + kBytesPerCachedName;
  }
  return types_[id];
}

Observer::Stretch& Observer::StretchOf(int64_t process) {
  const auto found = stretches_.find(process);
  if (found != stretches_.end()) return found->second;
  return stretches_.emplace(process, Stretch{Tally(*layout_)}).first->second;
}

void Observer::OnKernel(const trace::Kernel& kernel) {
  const KernelType& type = TypeOf(kernel.name);
  const int64_t start = kernel.start_ns.value_or(0);
  const DeviceId device(kernel.location.rank, kernel.location.device);
  Stretch& stretch = StretchOf(kernel.location.process);
  ++launches_[device];
  stretch.streams[kernel.location].push_back({start, type.token});
  if (kernel.duration_ns.value_or(0) == 0) TallyValues(kernel, 1, tally_by_launches_);
  if (!kernel.duration_ns) return;

  const int64_t duration = *kernel.duration_ns;
  stretch.tally.Add(Measure::kDurationByLaunches, duration, 1);
  stretch.tally.Add(Measure::kDurationByTime, duration, static_cast<double>(duration));
  TallyValues(kernel, static_cast<double>(duration), stretch.tally);
  const Interval interval{.start_ns = start,
                          .end_ns = start + duration,
                          .kernel_class = type.kernel_class,
                          .precision = type.precision};
  if (kernel.start_ns) {
    stretch.timelines[device].push_back(interval);
  } else {
    TallyAlone(interval, stretch.tally);
  }
}

void Observer::OnCopy(const trace::Copy& copy) {
  Stretch& stretch = StretchOf(copy.location.process);
  stretch.timelines[{copy.location.rank, copy.location.device}].push_back(
      {.start_ns = copy.start_ns, .end_ns = copy.start_ns + copy.duration_ns, .is_copy = true});
  if (copy.bytes && copy.kind != trace::CopyKind::kMemset) {
    stretch.tally.Add(Measure::kCopySize, *copy.bytes, 1, static_cast<int64_t>(copy.kind));
  }
}

void Observer::OnDevice(int64_t device, std::string_view name) { device_names_.Add(device, name); }

void Observer::OnWindow(const trace::Window& window) {
  Stretch& stretch = StretchOf(window.process);
  std::set<DeviceId>& devices = devices_used_[window.process];
  for (const auto& [device, timeline] : stretch.timelines) devices.insert(device);
  const auto stands_for = static_cast<double>(window.stands_for_ns);
  // A process that has shown no work yet, such as a launcher, is no GPU's idle time.
  sampled_ns_ += stands_for * static_cast<double>(devices.size());
  Settle(stretch, stands_for / static_cast<double>(window.duration_ns));
  stretches_.erase(window.process);
  if (name_bytes_ > kMaxCachedNameBytes) {
    names_.Clear();
    types_.clear();
    name_bytes_ = 0;
  }
}

void Observer::OnReading(const trace::Reading& reading) {
  const auto duration = static_cast<double>(reading.duration_ns);
  const std::optional<int64_t> utilization = Whole(reading.utilization);
  AddIfMeasured(Measure::kUtilization, utilization, duration, tally_);
  AddIfMeasured(Measure::kMemoryInUse, Whole(reading.memory_in_use), duration, tally_);
  AddIfMeasured(Measure::kPower, Whole(reading.power), duration, tally_);
  AddIfMeasured(Measure::kNvlink, Whole(reading.nvlink_bytes_per_s, 1e15), duration, tally_);
  if (reading.is_confidential)
    tally_.Add(Measure::kConfidentialMode, *reading.is_confidential ? 1 : 0, duration);
  const double kernel_ns = duration * static_cast<double>(utilization.value_or(100)) / 100;
  TallyCounters(reading.counters, kernel_ns, tally_);
  if (utilization) {
    read_ns_ += duration;
    utilized_ns_ += kernel_ns;
  }
}

void Observer::Settle(Stretch& stretch, double weight) {
  for (auto& [device, timeline] : stretch.timelines) {
    SortByStart(timeline);
    const WallTime wall_time = TallyTimeline(timeline, stretch.tally);
    wall_time_.kernels += weight * wall_time.kernels;
    wall_time_.copies += weight * wall_time.copies;
    wall_time_.idle += weight * wall_time.idle;
  }
  for (auto& [location, launches] : stretch.streams) {
    SortByStart(launches);
    std::vector<uint64_t> tokens(launches.size());
    std::ranges::transform(launches, tokens.begin(), &Launch::token);
    grams_.AddRun(tokens, weight);
  }
  tally_.Add(stretch.tally, weight);
}

// Processes that share a device outside any window share its timeline.
void Observer::SettleAll() {
  Stretch all{Tally(*layout_)};
  for (auto& [process, stretch] : stretches_) {
    all.tally.Add(stretch.tally, 1);
    all.streams.merge(stretch.streams);
    all.timelines.merge(stretch.timelines);
    for (const auto& [device, timeline] : stretch.timelines)
      std::ranges::copy(timeline, std::back_inserter(all.timelines[device]));
  }
  stretches_.clear();
  Settle(all, 1);
}

// A window holds what was launched in it, so it misses the idle time at its edges and in pauses
// longer than itself. The device's utilisation has that with little variance; without it, the
// windows' work is set against the time that they stand for.
double Observer::EstimateIdle() const {
  if (sampled_ns_ == 0) return wall_time_.idle;
  const double total =
      utilized_ns_ > 0 ? wall_time_.kernels * read_ns_ / utilized_ns_ : sampled_ns_;
  return std::max(wall_time_.idle, total - wall_time_.kernels - wall_time_.copies);
}

GpuModel Observer::BusiestModel() const {
  const auto busiest =
      std::ranges::max_element(launches_, {}, [](const auto& device) { return device.second; });
  return GpuModel::FromDeviceName(
      device_names_.NameOf(busiest != launches_.end() ? busiest->first.second : 0));
}

const GramCounts& Observer::CountGrams() {
  SettleAll();
  return grams_;
}

Observation Observer::Finish(uint64_t fingerprint_seed) {
  SettleAll();
  Tally tally = tally_;
  TallyIdle(EstimateIdle(), tally);
  tally.Add(Measure::kActivity, launches_.empty() ? 1 : 0, 1);
  tally.FillEmptyFrom(tally_by_launches_);
  return {BusiestModel(), grams_.ToFingerprint(fingerprint_seed), tally.Finish()};
}

}  // namespace penrose::profile
