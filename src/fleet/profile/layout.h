#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "common/crypto/hash.h"

// A layout is the list of histograms that a task's reports carry. layouts.cc defines every layout;
// the other rooms only iterate over the one that their task names.
namespace penrose::profile {

// The latest. The layouts of version 1 tasks keep the first.
constexpr uint16_t kFingerprintVersion = 2;

// One report's histograms, end to end in the layout's order; or a sum of such.
using Profile = std::vector<int64_t>;

// What a histogram counts. The Observer adds values by measure, whatever the layout. The order
// means nothing, and is never stored.
enum class Measure : uint8_t {
  kActivity,
  kTimeByClass,
  kTimeByClassAndPrecision,
  kTimeByPrecision,
  kTimeByFamily,
  kTimeByLibrary,
  kSpeed,
  kClassByReports,
  kFamilyByReports,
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
  kConcentration,
  kJobSize,
  kEarlierJobSize,
};

// Which reports fill a histogram. The others send zeros.
enum class Availability : uint8_t {
  kEveryReport,
  // Every report of a traced process.
  kEveryTrace,
  // Reports of a traced process, if the trace has the values.
  kSomeTraces,
  // Any report, traced or not, if the GPU's counters were read.
  kSomeDevices,
};

// Either named categories or ranges of a number.
struct Axis {
  // "ns", "bytes", "percent", ...; empty for categories.
  std::string unit;
  // Bin i is [edges[i], edges[i + 1]). Values beyond the ends count in the first or last bin.
  std::vector<int64_t> edges;
  std::vector<std::string> labels;
  // Only the rows of a two-dimensional histogram need one.
  std::string title;

  size_t size() const { return edges.empty() ? labels.size() : edges.size() - 1; }
  // For categories, `value` is the position.
  size_t BinOf(int64_t value) const;
};

struct Histogram {
  Measure measure;
  Availability availability;
  // The key in JSON and CSV.
  std::string name;
  std::string title;
  // What a share is a share of: "launches", "kernel time", ...
  std::string weight;
  Axis axis;
  // For two dimensions; each row then runs along `axis`. Otherwise of size 0.
  Axis rows;
  // When reports are pooled, GPUs count in proportion to their active time unless this is set.
  bool counts_gpus_equally = false;
  // Its part of the privacy budget, against that of the layout's other histograms. Four times as
  // much halves its noise.
  double budget = 1;

  // The layout sets these two: the position of the first slot in a profile, and Layout::mass().
  size_t offset = 0;
  int64_t mass = 0;

  size_t size() const { return axis.size() * std::max<size_t>(rows.size(), 1); }
  bool needs_tracing() const {
    return availability == Availability::kEveryTrace || availability == Availability::kSomeTraces;
  }
  template <typename Value>
  std::span<const Value> In(const std::vector<Value>& slots) const {
    return std::span(slots).subspan(offset, size());
  }
  template <typename Value>
  std::span<Value> In(std::vector<Value>& slots) const {
    return std::span(slots).subspan(offset, size());
  }
  // Converts a slot's units: to a share for one report, and to a number of reports for a sum.
  template <typename Value>
  double ToReports(Value units) const {
    return static_cast<double>(units) / static_cast<double>(mass);
  }
};

// Immutable. A released layout never changes: tasks name it, and stored sums are in its order.
//
// Its histograms are the fleet part of a report. In the layouts of version 1 tasks that is all. A
// later layout also has an application part, which report_parts.h derives from the fleet part.
class Layout {
 public:
  // No layout has a larger mass. The limit on a period's reports rests on this.
  static constexpr int64_t kMaxMass = int64_t{1} << 16;

  // Fails if two histograms share a name or a measure, if an axis has no bins, or if "activity",
  // "time", "kernel_duration" or "confidential_mode" is missing: every summary shows those.
  Layout(std::string name, uint16_t version, int64_t mass, std::vector<Histogram> histograms,
         std::vector<Histogram> application_histograms = {});

  // Those that a task can name.
  static std::span<const Layout> All();
  static std::vector<std::string> Names();
  // These fail on a layout that this program does not know. The first gives the latest version.
  static const Layout& Find(std::string_view name);
  static const Layout& Find(std::string_view name, int64_t version);
  // The default, and the two of version 1 tasks.
  static const Layout& Standard();
  static const Layout& Full();
  static const Layout& Compact();

  const std::string& name() const { return name_; }
  uint16_t version() const { return version_; }
  const std::vector<Histogram>& histograms() const { return histograms_; }
  size_t slots() const { return slots_; }
  // Null if its reports have no such part.
  const Layout* application_part() const { return application_part_.get(); }

  // Whether its classes, precisions and fingerprint come from the dictionary of kernel families.
  // The layouts of version 1 tasks keep the rules that they were released with.
  bool uses_dictionary() const { return HistogramOf(Measure::kTimeByFamily) != nullptr; }
  uint16_t fingerprint_version() const { return uses_dictionary() ? kFingerprintVersion : 1; }

  // What the bins of each histogram of one report add up to, unless it was not measured: then all
  // are zero. Every GPU thus weighs the same, and a sum's total says how many GPUs measured it.
  int64_t mass() const { return mass_; }
  // The sum of its histograms' budgets.
  double Budget() const;

  // Fails on a name that it lacks.
  const Histogram& Named(std::string_view name) const;
  // Null if it has none.
  const Histogram* HistogramOf(Measure measure) const {
    const int position = positions_[static_cast<uint8_t>(measure)];
    return position < 0 ? nullptr : &histograms_[position];
  }

 private:
  Layout(int64_t mass, std::vector<Histogram> histograms, std::string name);

  std::string name_;
  uint16_t version_ = 1;
  int64_t mass_;
  std::vector<Histogram> histograms_;
  size_t slots_ = 0;
  // For each measure, its place in `histograms_`, or -1.
  std::vector<int> positions_ = std::vector<int>(UINT8_MAX + 1, -1);
  std::shared_ptr<const Layout> application_part_;
};

// The SHA-256 of the dictionary's data file.
const crypto::Digest& DictionaryHash();

// The bins of "time" are the classes that compute, in the full layout each as "class/precision",
// and then these.
enum class Stall : uint8_t { kExposedCommunication, kExposedCopy, kIdle };

}  // namespace penrose::profile
