#pragma once

#include "analyze/report/device_tables.h"

// The GPUs' memory, as their framework's allocator saw it.
namespace penrose::analyze {

struct MemoryPeakRow : DeviceId {
  int64_t allocated_bytes = 0;
  int64_t reserved_bytes = 0;
  // When the most was allocated, from its file's first work.
  int64_t offset_ns = 0;
};
Table<MemoryPeakRow> MemoryPeakTable();

// The most in the period that starts then.
struct MemoryLevelRow {
  int64_t offset_ns = 0;
  int64_t allocated_bytes = 0;
  int64_t reserved_bytes = 0;
};
Table<MemoryLevelRow> MemoryLevelTable();

struct MemoryHolderRow {
  std::string name;
  int64_t bytes = 0;
  // Of the peak.
  OptionalNumber share;
  std::optional<int64_t> blocks;
};
Table<MemoryHolderRow> MemoryHolderTable();
constexpr std::string_view kOlderMemory = "(allocated before the trace)";

struct MemorySummary {
  // Of the fullest GPU.
  int64_t peak_allocated_bytes = 0;
  int64_t peak_reserved_bytes = 0;
  // The fullest comes first, and the two lists below are of it.
  std::vector<MemoryPeakRow> devices;
  std::vector<MemoryHolderRow> holders;
  std::vector<MemoryLevelRow> over_time;
};
// Empty if the traces have no allocations.
std::optional<MemorySummary> MemorySummaryOf(const Analysis& analysis);
Table<MemorySummary> MemorySummaryTable();

}  // namespace penrose::analyze
