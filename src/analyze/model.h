#pragma once

#include "analyze/totals.h"
#include "trace/kernels/dictionary.h"
#include "trace/timeline/labels.h"
#include "trace/timeline/steps.h"
#include "trace/timeline/time_account.h"

namespace penrose::analyze {

using timeline::Record;
using timeline::StepEvidence;

// Of copies, in the order of trace::CopyKind.
constexpr size_t kDirections = 5;
constexpr std::array<std::string_view, kDirections> kDirectionNames = {
    "host_to_device", "device_to_host", "device_to_device", "other", "memset"};

// Work that starts this soon after work on another stream is taken to have waited for it.
constexpr int64_t kHandOverNs = 20'000;

// With fewer kernels of one kind, none of them can be called unusual.
constexpr int64_t kFewestComparable = 4;

// Some kernels, copies and graphs.
struct WorkSum {
  void Merge(const WorkSum& other);

  Extent extent;
  int64_t kernels = 0;
  Wide kernel_ns = 0;
  Wide graph_ns = 0;
};

// The longest of some work, and the earliest of those that tie.
struct LongestWork {
  void Merge(const LongestWork& other);
  bool empty() const { return record.duration_ns() < 0; }

  Record record{.start_ns = 0, .end_ns = -1};
};

// The totals as tables that records' numbers index, with what follows from them.
struct Model {
  struct Group {
    bool is_kernel() const { return key->kind == GroupKey::kKernel; }
    bool is_copy() const { return activity == timeline::kCopy; }
    bool is_graph() const { return activity == timeline::kGraph; }
    size_t direction() const { return static_cast<size_t>(key->direction); }
    // A memset moves nothing.
    bool is_transfer() const { return is_copy() && key->direction != trace::CopyKind::kMemset; }
    // Whether there are enough of it to tell what is usual.
    bool is_comparable() const {
      return !is_graph() && totals->durations.count() >= (is_copy() ? 3 : kFewestComparable);
    }

    const GroupKey* key;
    const GroupTotals* totals;
    // Null for a copy or a graph.
    const trace::Family* family;
    timeline::Activity activity;
    int64_t median_ns;
    int64_t log_median;
    // Its time, with each launch in a tracing window weighted as that window is. The sweep adds
    // what the weights add.
    Wide weighted_ns;
    // Of a kernel. Kernels of different names have different ones.
    std::string short_name;
  };
  struct Lane {
    const LaneKey* key;
    const LaneTotals* totals;
    uint32_t process;
    // Only of a stream.
    uint32_t device;
    // Whether a thread's ranges can explain idle time.
    bool drives_gpu;
  };
  struct Device {
    int64_t source;
    int64_t rank;
    int64_t id;
    std::string name;
    LaneTotals totals;
    // The one that gave it the most work.
    uint32_t process;
    // Whether it has at least a tenth of the work of its source's busiest. Only then do its gaps
    // matter.
    bool is_main = true;
    // False if the rank is only its file's position among the others.
    bool has_own_rank = true;
  };
  struct Process {
    bool has_launch_calls() const { return host.launch_calls > 0; }
    bool has_host_spans() const { return host.scopes + host.ranges > 0; }
    // Whether work that has no launch call was launched before the recording began. Ids rise, and
    // some profilers write 0 for one that they do not know.
    bool IsLeftOver(const Record& work) const {
      return has_launch_calls() && work.correlation > 0 &&
             work.correlation < host.correlations.least;
    }

    ProcessKey key{};
    // Of all its threads, and of all its streams.
    LaneTotals host;
    LaneTotals streams;
    LastWait last_wait;
    // Null unless it was traced only in windows.
    const timeline::WindowWeights* windows = nullptr;
    // Of the threads that run no backward pass, the one with the most launches.
    std::optional<uint32_t> main_thread;
    // The one that it gave the most work, if any.
    std::optional<uint32_t> busiest_device;
  };
  struct Label {
    std::string_view name;
    bool is_data_loader = false;
    bool marks_steps = false;
    bool is_programs_own = false;
  };
  struct Scope {
    const ScopeKey* key;
  };
  // One file's time base, cut into equal bins for anomalies and columns for the chart.
  struct Source {
    Extent work;
    int64_t bin_ns = 1;
    int64_t column_ns = 1;
    // It gives one device several names, and does not say which is whose.
    bool has_ambiguous_names = false;
  };

  // The totals must outlast it. For each source there is the rank in its name, if any.
  Model(const Totals& totals, std::span<const std::optional<int64_t>> named_ranks);

  // That of the process's first device, if it has any.
  std::optional<int64_t> RankOf(uint32_t process) const;

  const Device& DeviceOf(const Record& work) const { return devices[lanes[work.lane].device]; }
  bool HasScopes(ScopeKey::Kind kind) const;

  std::vector<Group> groups;
  std::vector<Lane> lanes;
  std::vector<uint32_t> process_of_lane;
  std::vector<Device> devices;
  std::vector<Process> processes;
  std::vector<Label> labels;
  std::vector<Scope> scopes;
  std::vector<Source> sources;
  // The scope of work that is in no operator.
  uint32_t no_operator = 0;
  uint32_t no_range = 0;
  uint32_t untraced = 0;
  std::optional<uint32_t> window_label;
  // Of those that mark steps, the one with the most time.
  std::optional<uint32_t> step_label;
  StepEvidence step_evidence = StepEvidence::kNone;
  bool has_too_many_steps = false;
  // The names of several files give one rank, so none of the names were used.
  bool has_clashing_names = false;

 private:
  void AddGroups(const Totals& totals);
  void AddLanes(const Totals& totals);
  void NameDevices(const Totals& totals);
  void NumberRanks(const Totals& totals, std::span<const std::optional<int64_t>> named_ranks);
  void AddLabels(const Totals& totals);
  void AddScopes(const Totals& totals);
  void ChooseStepLabels(const Totals& totals);
  void FindMainDevices();
  void FindMainThreads();
  void CutSources();
};

}  // namespace penrose::analyze
