#pragma once

#include "analyze/report/kernel_tables.h"

// Hardware counters, of kernels and sampled over time.
namespace penrose::analyze {

// What limits a kernel's speed.
enum class Bound : uint8_t { kMemory, kCompute, kLatency };
std::string_view NameOf(Bound bound);

// Amounts are the means of one launch.
struct CounterRow : LaunchShape {
  OptionalNumber percent(trace::Counter counter) const {
    return percentages.at(static_cast<size_t>(counter));
  }

  int64_t launches = 0;
  OptionalTime kernel_ns;
  trace::Counters percentages;
  OptionalNumber flops;
  OptionalNumber dram_bytes;
  OptionalNumber flops_per_byte;
  OptionalNumber flops_per_s;
  OptionalNumber dram_bytes_per_s;
  std::optional<Bound> bound;
};
// The group must have counters.
CounterRow CounterRowOf(const Model::Group& group);
std::vector<CounterRow> CounterRows(const Model& model);
Table<CounterRow> CounterTable();

struct SeriesRow {
  std::string name;
  int64_t samples = 0;
  OptionalNumber min;
  OptionalNumber mean;
  OptionalNumber max;
};
std::vector<SeriesRow> SeriesRows(const Totals& totals);
Table<SeriesRow> SeriesTable();

}  // namespace penrose::analyze
