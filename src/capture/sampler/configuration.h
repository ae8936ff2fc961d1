#pragma once

#include <string>
#include <vector>

#include "capture/sampler/cupti_calls.h"
#include "capture/sampler/metric_sets.h"

namespace penrose::sampler {

// A metric set, compiled for a chip. It lives as long as the process.
struct Configuration {
  CUpti_Profiler_Host_Object* host = nullptr;
  MetricSet set{};
  // Those of the set that are not null.
  std::vector<const char*> metrics;
  std::vector<uint8_t> image;
};

// Takes the first set that fits one pass. It needs no GPU; `availability` may then be empty.
Configuration Configure(const std::string& chip, const std::vector<uint8_t>& availability);

}  // namespace penrose::sampler
