#pragma once

#include "analyze/analysis.h"

namespace penrose::analyze {

// A window of time in which things took unusually long.
struct Anomaly {
  int64_t source = 0;
  Extent window;
  // Beyond the usual, summed over events and devices.
  Wide lost_ns = 0;
  // slow_kernels, slow_communication, slow_transfer, idle or slow_step.
  std::string_view kind;
  std::string cause;
  uint32_t device = 0;
};

// The worst ten, worst first.
std::vector<Anomaly> FindAnomalies(const Analysis& analysis);

}  // namespace penrose::analyze
