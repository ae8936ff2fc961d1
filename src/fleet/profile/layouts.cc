// Every layout that a task can name. To collect another histogram, give it a Measure in layout.h,
// add values for that in observer.cc, and list it here in a new layout or a new version of one.

#include <fmt/core.h>

#include <array>

#include "fleet/profile/activity.h"
#include "fleet/profile/job_sample.h"
#include "fleet/profile/layout.h"
#include "fleet/profile/speed.h"
#include "fleet/profile/wall_time.h"
#include "trace/kernels/dictionary.h"
#include "trace/model/event.h"

namespace penrose::profile {
namespace {

using enum Availability;
using enum Measure;

constexpr int64_t kKib = 1024;
// The last edge of a size that has no natural end. JavaScript holds it exactly.
constexpr int64_t kUnbounded = int64_t{1} << 52;

Axis Categories(std::vector<std::string> labels) { return {.labels = std::move(labels)}; }

// Edges at 0, first, first * factor, ..., last.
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
    for (const std::string_view precision :
         std::span(trace::kPrecisionNames).first(trace::kVersion1Precisions)) {
      axis.labels.push_back(fmt::format("{}/{}", name, precision));
    }
  }
  axis.labels.insert(axis.labels.end(), {"exposed_communication", "exposed_copy", "idle"});
  return axis;
}

Axis Titled(std::string title, Axis axis) {
  axis.title = std::move(title);
  return axis;
}

Histogram CountingGpusEqually(Histogram histogram) {
  histogram.counts_gpus_equally = true;
  return histogram;
}

Histogram ActiveOrNot() {
  return CountingGpusEqually({kActivity, kEveryReport, "activity", "Held by an application",
                              "the period", Categories({"active", "inactive"})});
}

Histogram Duration(Axis axis) {
  return {kDurationByLaunches, kEveryTrace, "kernel_duration",
          "Kernel duration",   "launches",  std::move(axis)};
}

Histogram Dram(int64_t bins) {
  return {kDram, kSomeDevices, "dram", "DRAM throughput", "kernel time", Percent(bins)};
}

Histogram Tensor(int64_t bins) {
  return {kTensor, kSomeDevices, "tensor", "Tensor core activity", "kernel time", Percent(bins)};
}

Histogram Utilization(int64_t bins) {
  return {kUtilization, kSomeDevices, "utilization", "Time with a kernel running",
          "wall time",  Percent(bins)};
}

Histogram ConfidentialMode() {
  return CountingGpusEqually({kConfidentialMode, kSomeDevices, "confidential_mode",
                              "Confidential mode", "GPUs", Categories({"off", "on"})});
}

std::vector<Histogram> FullHistograms() {
  const Axis duration = Nanoseconds(500, 2, 27);
  return {
      ActiveOrNot(),
      {kTimeByClassAndPrecision, kEveryTrace, "time", "Time by class and precision", "wall time",
       TimeAxis(true)},
      Duration(duration),
      {kDurationByTime, kEveryTrace, "kernel_duration_by_time", "Kernel duration", "kernel time",
       duration},
      {kGap, kSomeTraces, "kernel_gap", "Gap before a kernel", "launches", Nanoseconds(500, 2, 24)},
      {kCopySize, kSomeTraces, "copy_size", "Copy size", "copies",
       Geometric("bytes", kKib, 4, 12, kUnbounded),
       Titled("Direction",
              Categories({"host_to_device", "device_to_host", "device_to_device", "other"}))},
      {kGridSize, kSomeTraces, "grid_size", "Blocks per launch", "kernel time",
       Geometric("blocks", 2, 2, 20, kUnbounded)},
      {kBlockSize,
       kSomeTraces,
       "block_size",
       "Threads per block",
       "kernel time",
       {"threads", {0, 2, 32, 64, 96, 128, 192, 256, 384, 512, 768, 1024, kUnbounded}}},
      {kRegisters,
       kSomeTraces,
       "registers",
       "Registers per thread",
       "kernel time",
       {"registers",
        {0, 17, 25, 33, 41, 49, 57, 65, 81, 97, 113, 129, 169, 193, 225, 255, kUnbounded}}},
      {kSharedMemory,
       kSomeTraces,
       "shared_memory",
       "Shared memory per block",
       "kernel time",
       {"bytes",
        {0, 1, kKib, 4 * kKib, 8 * kKib, 16 * kKib, 32 * kKib, 48 * kKib, 64 * kKib, 96 * kKib,
         128 * kKib, 192 * kKib, kUnbounded}}},
      Dram(10),
      {kSm, kSomeDevices, "sm", "SM throughput", "kernel time", Percent(10)},
      Tensor(10),
      {kOccupancy, kSomeDevices, "occupancy", "Achieved occupancy", "kernel time", Percent(10)},
      {kL2HitRate, kSomeDevices, "l2_hit_rate", "L2 hit rate", "kernel time", Percent(10)},
      {kDramByTensor, kSomeDevices, "dram_by_tensor", "Tensor core activity by DRAM throughput",
       "kernel time", Percent(5), Titled("DRAM throughput", Percent(5))},
      Utilization(10),
      {kMemoryInUse, kSomeDevices, "memory_in_use", "Memory in use", "wall time", Percent(10)},
      {kPower, kSomeDevices, "power", "Power, of the limit", "wall time", Percent(10)},
      {kNvlink, kSomeDevices, "nvlink", "NVLink traffic", "wall time",
       Geometric("bytes_per_s", 64'000'000, 4, 8, kUnbounded)},
      ConfidentialMode(),
  };
}

Histogram TimeByClass() {
  return {kTimeByClass, kEveryTrace, "time", "Time by class", "wall time", TimeAxis(false)};
}

std::vector<Histogram> CompactHistograms() {
  return {ActiveOrNot(),  TimeByClass(),     Duration(Nanoseconds(1000, 4, 12)), Dram(5), Tensor(5),
          Utilization(5), ConfidentialMode()};
}

// In the standard layout, a budget of 1 is about 0.8% of a report's privacy loss. The tests of its
// cohorts take 29%.
Histogram WithBudget(double budget, Histogram histogram) {
  histogram.budget = budget;
  return histogram;
}

Histogram TimeByPrecision() {
  Axis axis = Categories({trace::kPrecisionNames.begin(), trace::kPrecisionNames.end()});
  for (const trace::Precision precision : kMixedPrecisions)
    axis.labels.push_back(fmt::format("{}/mixed", NameOf(precision)));
  axis.labels.emplace_back("stalled");
  return {kTimeByPrecision, kEveryTrace, "precision", "Time by precision", "wall time", axis};
}

Histogram TimeByFamily() {
  Axis axis;
  for (const trace::Family& family : trace::Families()) axis.labels.push_back(family.name);
  return {kTimeByFamily, kEveryTrace, "family", "Time by kernel family", "kernel time", axis};
}

// A report seldom covers much of its period, so reports that count equally stand further out from
// the noise. They lean towards short jobs, so they only steady the shares that people are shown.
Histogram ByReports(Measure measure, Histogram histogram) {
  histogram.measure = measure;
  histogram.name += "_by_reports";
  histogram.title += ", with each report counted equally";
  return CountingGpusEqually(histogram);
}

Histogram TimeByLibrary() {
  const Axis axis = Categories({trace::Libraries().begin(), trace::Libraries().end()});
  return {kTimeByLibrary, kEveryTrace, "library", "Time by library", "kernel time", axis};
}

Histogram Speed() {
  Axis rates;
  for (size_t column = 0; column < kSpeedColumns; ++column)
    rates.labels.push_back(fmt::format("{:.0f}", RateAt(static_cast<double>(column))));
  Axis drivers{.title = "Driver"};
  for (const DriverRange& driver : kDrivers) drivers.labels.emplace_back(driver.name);
  return CountingGpusEqually(
      {kSpeed, kEveryTrace, "speed", "Launches a second, by driver", "reports", rates, drivers});
}

Axis JobSizeAxis() {
  Axis axis;
  for (const double size : kJobSizes) axis.labels.push_back(fmt::format("{:.0f}", size));
  return axis;
}

std::vector<Histogram> StandardHistograms() {
  // An application's fleet parts get a sum of their own once histograms of this budget can be read.
  constexpr double kReadableDetail = 1.1;
  Histogram activity = ActiveOrNot();
  activity.axis = Categories({kActivityNames.begin(), kActivityNames.end()});
  std::vector histograms = {
      WithBudget(1.7, activity),
      WithBudget(10, TimeByClass()),
      WithBudget(1, ByReports(kClassByReports, TimeByClass())),
      WithBudget(kReadableDetail, TimeByPrecision()),
      WithBudget(4.5, TimeByFamily()),
      WithBudget(1.2, ByReports(kFamilyByReports, TimeByFamily())),
      WithBudget(kReadableDetail, TimeByLibrary()),
      WithBudget(2, Speed()),
  };
  for (const Histogram& detail : FullHistograms()) {
    if (detail.name == "activity" || detail.name == "time") continue;
    double budget = detail.measure == kDurationByLaunches ? kReadableDetail : 0.15;
    // With the durations, these decide what holds an application back.
    if (detail.measure == kDram || detail.measure == kTensor) budget = 0.8;
    histograms.push_back(WithBudget(budget, detail));
  }
  histograms.insert(histograms.end(),
                    {WithBudget(0.5, {kConcentration, kEveryTrace, "concentration",
                                      "For error bars: two instants in one class", "wall time",
                                      Categories({"same", "different"})}),
                     WithBudget(0.6, {kJobSize, kEveryTrace, "job_size",
                                      "For error bars: GPU-periods sampled together", "wall time",
                                      JobSizeAxis()}),
                     WithBudget(0.3, {kEarlierJobSize, kEveryTrace, "earlier_job_size",
                                      "For error bars: the same, in earlier periods", "wall time",
                                      JobSizeAxis()})});
  return histograms;
}

std::vector<Histogram> StandardApplicationHistograms() {
  return {WithBudget(61.5, TimeByClass()),
          WithBudget(2.5, {kActivity, kEveryTrace, "activity", "Held by traced jobs", "the period",
                           Categories({"traced"})})};
}

}  // namespace

const crypto::Digest& DictionaryHash() {
  static const crypto::Digest hash = crypto::Sha256(AsBytes(trace::DictionaryText()));
  return hash;
}

std::span<const Layout> Layout::All() {
  static const std::array layouts = {
      Layout("standard", 1, 65536, StandardHistograms(), StandardApplicationHistograms()),
      Layout("full", 1, 65536, FullHistograms()),
      Layout("compact", 1, 65536, CompactHistograms()),
  };
  return layouts;
}

const Layout& Layout::Standard() { return Find("standard", 1); }

const Layout& Layout::Full() { return Find("full", 1); }

const Layout& Layout::Compact() { return Find("compact", 1); }

}  // namespace penrose::profile
