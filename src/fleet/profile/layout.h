#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace penrose::profile {

// What the bins of one histogram of one report add up to, unless it was not measured: then all
// are zero. Every GPU thus weighs the same, and a sum's total says how many GPUs measured it.
constexpr int64_t kHistogramMass = int64_t{1} << 16;

// One report's histograms, end to end in the layout's order; or a sum of such.
using Profile = std::vector<int64_t>;

enum class Measure : uint8_t {
  kActivity,
  kTimeByClass,
  kTimeByClassAndPrecision,
  kDurationByLaunches,
  kDurationByTime,
  kGap,
  kCopySize,
  kGridSize,
  kBlockSize,
  kRegisters,
  kSharedMemory,
  kDram,
  kSm,
  kTensor,
  kOccupancy,
  kL2HitRate,
  kDramByTensor,
  kUtilization,
  kMemoryInUse,
  kPower,
  kNvlink,
  kConfidentialMode,
};
constexpr size_t kMeasureCount = static_cast<size_t>(Measure::kConfidentialMode) + 1;

// Either named categories or ranges of a number.
struct Axis {
  // "ns", "bytes", "percent", ...; empty for categories.
  std::string unit;
  // Bin i is [edges[i], edges[i + 1]). Values beyond the ends count in the first or last bin.
  std::vector<int64_t> edges;
  std::vector<std::string> labels;

  size_t size() const { return edges.empty() ? labels.size() : edges.size() - 1; }
  // For categories, `value` is the position.
  size_t BinOf(int64_t value) const;
};

struct Histogram {
  Measure measure;
  std::string name;
  std::string title;
  // What a share is a share of: "launches", "kernel time", ...
  std::string weight;
  Axis axis;
  // For two dimensions; each row then runs along `axis`. Otherwise of size 0.
  Axis rows;
  // Of its first slot in a profile.
  size_t offset = 0;

  size_t size() const { return axis.size() * std::max<size_t>(rows.size(), 1); }
  template <typename Value>
  std::span<const Value> In(const std::vector<Value>& slots) const {
    return std::span(slots).subspan(offset, size());
  }
};

// The histograms that a task's reports carry. A released layout never changes.
class Layout {
 public:
  // "full" or "compact". Fails on a name or version that this program does not know.
  static const Layout& Find(std::string_view name, int64_t version = 1);

  const std::string& name() const { return name_; }
  uint16_t version() const { return version_; }
  const std::vector<Histogram>& histograms() const { return histograms_; }
  size_t slots() const { return slots_; }
  // Every layout has "activity", "time" and "kernel_duration". Fails on a name that it lacks.
  const Histogram& Named(std::string_view name) const;

 private:
  Layout(std::string name, uint16_t version, std::vector<Histogram> histograms);

  std::string name_;
  uint16_t version_;
  std::vector<Histogram> histograms_;
  size_t slots_ = 0;
};

// The bins of "time" are the classes that compute, in the full layout each as "class/precision",
// and then these.
enum class Stall : uint8_t { kExposedCommunication, kExposedCopy, kIdle };

}  // namespace penrose::profile
