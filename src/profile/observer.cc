#include "profile/observer.h"

namespace penrose::profile {
namespace {

using trace::Counter;

std::optional<int64_t> Percent(const trace::Kernel& kernel, Counter counter) {
  const std::optional<double>& percent = kernel.counters.at(static_cast<size_t>(counter));
  if (!percent) return std::nullopt;
  return static_cast<int64_t>(std::clamp(*percent, 0.0, 100.0));
}

void TallyValues(const trace::Kernel& kernel, double weight, Tally& tally) {
  const auto add = [&](Measure measure, std::optional<int64_t> value) {
    if (value) tally.Add(measure, *value, weight);
  };
  const std::optional<int64_t> dram = Percent(kernel, Counter::kDram);
  const std::optional<int64_t> tensor = Percent(kernel, Counter::kTensor);
  add(Measure::kGridSize, kernel.grid_blocks);
  add(Measure::kBlockSize, kernel.block_threads);
  add(Measure::kRegisters, kernel.registers_per_thread);
  add(Measure::kSharedMemory, kernel.shared_bytes);
  add(Measure::kDram, dram);
  add(Measure::kSm, Percent(kernel, Counter::kSm));
  add(Measure::kTensor, tensor);
  add(Measure::kOccupancy, Percent(kernel, Counter::kOccupancy));
  add(Measure::kL2HitRate, Percent(kernel, Counter::kL2HitRate));
  if (dram && tensor) tally.Add(Measure::kDramByTensor, *tensor, weight, *dram);
}

}  // namespace

const Observer::KernelType& Observer::TypeOf(std::string_view name) {
  const size_t id = names_.Intern(name);
  if (id == types_.size()) {
    const KernelName parsed = ParseKernelName(name);
    types_.push_back({KernelToken(parsed.identity), Classify(parsed), FindPrecision(parsed)});
  }
  return types_[id];
}

void Observer::OnKernel(const trace::Kernel& kernel) {
  const KernelType& type = TypeOf(kernel.name);
  const int64_t start = kernel.start_ns.value_or(0);
  Device& device = devices_[{kernel.location.rank, kernel.location.device}];
  ++device.launches;
  streams_[kernel.location].push_back({start, type.token});
  TallyValues(kernel, 1, tally_by_launches_);
  if (!kernel.duration_ns) return;

  const int64_t duration = *kernel.duration_ns;
  tally_.Add(Measure::kDurationByLaunches, duration, 1);
  tally_.Add(Measure::kDurationByTime, duration, static_cast<double>(duration));
  TallyValues(kernel, static_cast<double>(duration), tally_);
  const Interval interval{.start_ns = start,
                          .end_ns = start + duration,
                          .kernel_class = type.kernel_class,
                          .precision = type.precision};
  if (kernel.start_ns) {
    device.timeline.push_back(interval);
  } else {
    TallyAlone(interval, tally_);
  }
}

void Observer::OnCopy(const trace::Copy& copy) {
  devices_[{copy.location.rank, copy.location.device}].timeline.push_back(
      {.start_ns = copy.start_ns, .end_ns = copy.start_ns + copy.duration_ns, .is_copy = true});
  if (copy.bytes && copy.kind != trace::CopyKind::kMemset) {
    tally_.Add(Measure::kCopySize, *copy.bytes, 1, static_cast<int64_t>(copy.kind));
  }
}

void Observer::OnDevice(int64_t device, std::string_view name) { device_names_.Add(device, name); }

GpuModel Observer::BusiestModel() const {
  const auto busiest = std::ranges::max_element(
      devices_, {}, [](const auto& device) { return device.second.launches; });
  return GpuModel::FromDeviceName(
      device_names_.NameOf(busiest != devices_.end() ? busiest->first.second : 0));
}

GramCounts Observer::CountGrams() {
  GramCounts grams;
  for (auto& [location, launches] : streams_) {
    std::ranges::stable_sort(launches, {}, &Launch::start_ns);
    std::vector<uint64_t> tokens(launches.size());
    std::ranges::transform(launches, tokens.begin(), &Launch::token);
    grams.AddRun(tokens);
  }
  return grams;
}

Observation Observer::Finish(uint64_t fingerprint_seed) {
  for (auto& [id, device] : devices_) {
    std::ranges::stable_sort(device.timeline, {}, &Interval::start_ns);
    TallyTimeline(device.timeline, tally_);
  }
  tally_.Add(Measure::kActivity, streams_.empty() ? 1 : 0, 1);
  tally_.FillEmptyFrom(tally_by_launches_);
  return {BusiestModel(), CountGrams().ToFingerprint(fingerprint_seed), tally_.Finish()};
}

}  // namespace penrose::profile
