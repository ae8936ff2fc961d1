#pragma once

#include <algorithm>
#include <vector>

#include "common/base/files.h"
#include "tee/ring.h"
#include "trace/importers/common/intake.h"

namespace penrose::tee {

// All of a trace's operations are held in memory.
constexpr int64_t kMostRecords = 20'000'000;
// Three years. It keeps sums of times within 64 bits.
constexpr int64_t kMostSpanNs = 100'000'000'000'000'000;

enum class Work : uint8_t {
  kKernel,
  kCollective,
  // Also where the secure mode records pinned memory as managed, and the copy as on the device.
  kToDevice,
  kToHost,
  kToPeer,
  // Within the device, or within the host.
  kLocalCopy,
  kMemset,
  kMigration,
};

// How the host came to issue an operation: from its calls where the trace has them, else inferred.
struct Issue {
  // From when the operation could have started, as far as the host is concerned.
  int64_t ready_ns = 0;
  // When the host could go on.
  int64_t released_ns = 0;
  // For how long it has waited for the device since the operation before, and until when.
  int64_t waited_ns = 0;
  int64_t resumed_ns = 0;
  // The length of the launching call; 0 if it is not known.
  int64_t call_ns = 0;
  // Synchronisations, allocations and the like since the operation before.
  int32_t calls = 0;
  // False for all but the first operation of a graph.
  bool has_own_launch = true;
  // It started as soon as its stream was free.
  bool is_queued = false;
};

struct Operation {
  int64_t start_ns = 0;
  int64_t end_ns = 0;
  // 0 if not known.
  int64_t bytes = 0;
  // A hash of the kernel's identity.
  size_t name = 0;
  std::optional<int64_t> correlation;
  // In a run with confidential mode on: the same operation's place in the run without.
  std::optional<uint32_t> original;
  // Numbered from 0 on each device.
  uint32_t stream = 0;
  // Of a collective.
  int32_t ranks = 0;
  Pattern pattern = Pattern::kPointToPoint;
  Work work = Work::kKernel;
  bool is_managed = false;
  Issue issue;

  int64_t duration_ns() const { return end_ns - start_ns; }
  bool is_kernel() const { return work == Work::kKernel || work == Work::kCollective; }
  bool is_host_copy() const { return work == Work::kToDevice || work == Work::kToHost; }
};

// One device's operations, in the order of their starts.
using Timeline = std::vector<Operation>;

struct Totals {
  // From the first operation's start to the last one's end.
  int64_t span_ns = 0;
  // Sums of durations. A migration is a copy, and a memset is not.
  int64_t kernel_ns = 0;
  int64_t copy_ns = 0;
  int64_t kernels = 0;
  int64_t copies = 0;
};

// What a trace says that bears on the cost of confidential mode. Times start at 0.
struct Workload {
  std::string file;
  std::string gpu;
  std::vector<Timeline> devices;
  // The number of PyTorch's ProfilerStep ranges.
  int64_t steps = 0;
  bool has_host_calls = false;
  bool allocates_managed = false;
  bool is_confidential = false;
  bool is_partial = false;
  std::vector<std::string> warnings;

  Totals Sum() const;

  template <typename Predicate>
  int64_t CountIf(const Predicate& predicate) const {
    int64_t count = 0;
    for (const Timeline& device : devices) count += std::ranges::count_if(device, predicate);
    return count;
  }
  int64_t CountOf(Work work) const {
    return CountIf([&](const Operation& operation) { return operation.work == work; });
  }
  int64_t CountManaged() const { return CountIf(&Operation::is_managed); }
  bool has_migrations() const { return CountOf(Work::kMigration) > 0; }
};

// Fails, naming the file, if it has no timeline of GPU work.
Workload ReadWorkload(const Path& path);

}  // namespace penrose::tee
