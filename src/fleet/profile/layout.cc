#include "fleet/profile/layout.h"

#include <algorithm>

#include "common/base/error.h"
#include "common/base/text.h"
#include "trace/kernels/kernel_class.h"
#include "trace/kernels/precision.h"
#include "trace/model/event.h"

namespace penrose::profile {
namespace {

using enum Measure;

constexpr int64_t kKib = 1024;
// The last edge of a size that has no natural end. JavaScript holds it exactly.
constexpr int64_t kUnbounded = int64_t{1} << 52;

Axis Categories(std::vector<std::string> labels) { return {.labels = std::move(labels)}; }

// 0, first, first * factor, ..., last.
Axis Geometric(std::string unit, int64_t first, int64_t factor, size_t bins, int64_t last) {
  Axis axis{.unit = std::move(unit), .edges = {0}};
  for (int64_t edge = first; axis.edges.size() < bins; edge *= factor) axis.edges.push_back(edge);
  axis.edges.push_back(last);
  return axis;
}

Axis Nanoseconds(int64_t first, int64_t factor, size_t bins) {
  return Geometric("ns", first, factor, bins, trace::kMaxDurationNs + 1);
}

Axis Percent(int64_t bins) {
  Axis axis{.unit = "percent"};
  for (int64_t i = 0; i <= bins; ++i) axis.edges.push_back(100 * i / bins);
  return axis;
}

Axis TimeAxis(bool by_precision) {
  Axis axis;
  for (const std::string_view name :
       std::span(trace::kKernelClassNames).first(trace::kKernelClassNames.size() - 1)) {
    if (!by_precision) {
      axis.labels.emplace_back(name);
      continue;
    }
    for (const std::string_view precision : trace::kPrecisionNames) {
      axis.labels.push_back(fmt::format("{}/{}", name, precision));
    }
  }
  axis.labels.insert(axis.labels.end(), {"exposed_communication", "exposed_copy", "idle"});
  return axis;
}

Histogram Activity() {
  return {kActivity, "activity", "Held by an application", "the period",
          Categories({"active", "inactive"})};
}

Histogram Duration(Axis axis) {
  return {kDurationByLaunches, "kernel_duration", "Kernel duration", "launches", std::move(axis)};
}

Histogram Dram(int64_t bins) {
  return {kDram, "dram", "DRAM throughput", "kernel time", Percent(bins)};
}

Histogram Tensor(int64_t bins) {
  return {kTensor, "tensor", "Tensor core activity", "kernel time", Percent(bins)};
}

Histogram Utilization(int64_t bins) {
  return {kUtilization, "utilization", "Time with a kernel running", "wall time", Percent(bins)};
}

Histogram ConfidentialMode() {
  return {kConfidentialMode, "confidential_mode", "Confidential mode", "GPUs",
          Categories({"off", "on"})};
}

std::vector<Histogram> FullHistograms() {
  const Axis duration = Nanoseconds(500, 2, 27);
  return {
      Activity(),
      {kTimeByClassAndPrecision, "time", "Time by class and precision", "wall time",
       TimeAxis(true)},
      Duration(duration),
      {kDurationByTime, "kernel_duration_by_time", "Kernel duration", "kernel time", duration},
      {kGap, "kernel_gap", "Gap before a kernel", "launches", Nanoseconds(500, 2, 24)},
      {kCopySize, "copy_size", "Copy size", "copies", Geometric("bytes", kKib, 4, 12, kUnbounded),
       Categories({"host_to_device", "device_to_host", "device_to_device", "other"})},
      {kGridSize, "grid_size", "Blocks per launch", "kernel time",
       Geometric("blocks", 2, 2, 20, kUnbounded)},
      {kBlockSize,
       "block_size",
       "Threads per block",
       "kernel time",
       {"threads", {0, 2, 32, 64, 96, 128, 192, 256, 384, 512, 768, 1024, kUnbounded}}},
      {kRegisters,
       "registers",
       "Registers per thread",
       "kernel time",
       {"registers",
        {0, 17, 25, 33, 41, 49, 57, 65, 81, 97, 113, 129, 169, 193, 225, 255, kUnbounded}}},
      {kSharedMemory,
       "shared_memory",
       "Shared memory per block",
       "kernel time",
       {"bytes",
        {0, 1, kKib, 4 * kKib, 8 * kKib, 16 * kKib, 32 * kKib, 48 * kKib, 64 * kKib, 96 * kKib,
         128 * kKib, 192 * kKib, kUnbounded}}},
      Dram(10),
      {kSm, "sm", "SM throughput", "kernel time", Percent(10)},
      Tensor(10),
      {kOccupancy, "occupancy", "Achieved occupancy", "kernel time", Percent(10)},
      {kL2HitRate, "l2_hit_rate", "L2 hit rate", "kernel time", Percent(10)},
      {kDramByTensor, "dram_by_tensor", "Tensor core activity by DRAM throughput", "kernel time",
       Percent(5), Percent(5)},
      Utilization(10),
      {kMemoryInUse, "memory_in_use", "Memory in use", "wall time", Percent(10)},
      {kPower, "power", "Power, of the limit", "wall time", Percent(10)},
      {kNvlink, "nvlink", "NVLink traffic", "wall time",
       Geometric("bytes_per_s", 64'000'000, 4, 8, kUnbounded)},
      ConfidentialMode(),
  };
}

std::vector<Histogram> CompactHistograms() {
  return {Activity(),
          {kTimeByClass, "time", "Time by class", "wall time", TimeAxis(false)},
          Duration(Nanoseconds(1000, 4, 12)),
          Dram(5),
          Tensor(5),
          Utilization(5),
          ConfidentialMode()};
}

}  // namespace

size_t Axis::BinOf(int64_t value) const {
  const int64_t bin =
      edges.empty() ? value : std::ranges::upper_bound(edges, value) - edges.begin() - 1;
  return std::clamp<int64_t>(bin, 0, static_cast<int64_t>(size()) - 1);
}

Layout::Layout(std::string name, uint16_t version, std::vector<Histogram> histograms)
    : name_(std::move(name)), version_(version), histograms_(std::move(histograms)) {
  for (Histogram& histogram : histograms_) {
    histogram.offset = slots_;
    slots_ += histogram.size();
  }
}

const Layout& Layout::Find(std::string_view name, int64_t version) {
  static const std::array layouts = {Layout("full", 1, FullHistograms()),
                                     Layout("compact", 1, CompactHistograms())};
  for (const Layout& layout : layouts) {
    if (layout.name_ == name && layout.version_ == version) return layout;
  }
  Fail("there is no layout \"{}\" of version {}; this program has full and compact, version 1",
       Excerpt(name), version);
}

const Histogram& Layout::Named(std::string_view name) const {
  const auto found = std::ranges::find(histograms_, name, &Histogram::name);
  if (found == histograms_.end()) Fail("the {} layout has no histogram \"{}\"", name_, name);
  return *found;
}

}  // namespace penrose::profile
