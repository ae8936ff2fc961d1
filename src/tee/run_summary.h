#pragma once

#include "tee/workload.h"

namespace penrose::tee {

// What results say of a run, without its operations.
struct RunSummary {
  std::string file;
  std::optional<std::string> gpu;
  int64_t devices = 0;
  bool is_partial = false;
  Totals totals;
};
RunSummary Summarize(const Workload& workload);

// With confidential mode on, over off. Each is empty where the run without it has no such time.
struct Slowdown {
  std::optional<double> span;
  std::optional<double> kernels;
  std::optional<double> copies;
};
Slowdown SlowdownOf(const Totals& off, const Totals& on);

}  // namespace penrose::tee
