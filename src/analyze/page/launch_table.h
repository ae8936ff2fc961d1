#pragma once

#include "analyze/page/common_clock.h"
#include "analyze/report/counter_tables.h"

namespace penrose::analyze {

// One line of the parallel coordinates.
struct LaunchRow {
  std::string name;
  std::string short_name;
  Moment moment;
  bool is_slow = false;
  // On the common clock.
  int64_t at_ns = 0;
  OptionalTime queue_ns;
  // Of the transfer that it came next after.
  std::optional<int64_t> transfer_bytes;
  OptionalTime transfer_ns;
  OptionalTime wait_ns;
  OptionalNumber slowdown;
  // The means of its launch shape.
  std::optional<CounterRow> counters;
};

// A random sample of the launches, and the slowest.
std::vector<LaunchRow> LaunchRows(const Analysis& analysis, const CommonClock& clock);
// Each column of numbers is an axis.
Table<LaunchRow> LaunchTable();

}  // namespace penrose::analyze
