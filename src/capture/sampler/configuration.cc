#include "capture/sampler/configuration.h"

#include <algorithm>
#include <optional>

namespace penrose::sampler {
namespace {

std::optional<Configuration> Compile(const std::string& chip,
                                     const std::vector<uint8_t>& availability,
                                     const MetricSet& set) {
  PENROSE_PARAMETERS(CUpti_Profiler_Host_Initialize_Params, start, pHostObject);
  start.profilerType = CUPTI_PROFILER_TYPE_PM_SAMPLING;
  start.pChipName = chip.c_str();
  start.pCounterAvailabilityImage = availability.empty() ? nullptr : availability.data();
  PENROSE_CUPTI(cuptiProfilerHostInitialize, start);
  Configuration configuration{.host = start.pHostObject, .set = set};
  std::ranges::copy_if(set, std::back_inserter(configuration.metrics),
                       [](const char* metric) { return metric != nullptr; });

  PENROSE_PARAMETERS(CUpti_Profiler_Host_ConfigAddMetrics_Params, add, numMetrics);
  add.pHostObject = configuration.host;
  add.ppMetricNames = configuration.metrics.data();
  add.numMetrics = configuration.metrics.size();
  if (PENROSE_TRY_CUPTI(cuptiProfilerHostConfigAddMetrics, add) != CUPTI_SUCCESS)
    return std::nullopt;

  PENROSE_PARAMETERS(CUpti_Profiler_Host_GetConfigImageSize_Params, size, configImageSize);
  size.pHostObject = configuration.host;
  PENROSE_CUPTI(cuptiProfilerHostGetConfigImageSize, size);
  configuration.image.resize(size.configImageSize);
  PENROSE_PARAMETERS(CUpti_Profiler_Host_GetConfigImage_Params, image, pConfigImage);
  image.pHostObject = configuration.host;
  image.configImageSize = configuration.image.size();
  image.pConfigImage = configuration.image.data();
  PENROSE_CUPTI(cuptiProfilerHostGetConfigImage, image);

  PENROSE_PARAMETERS(CUpti_Profiler_Host_GetNumOfPasses_Params, passes, numOfPasses);
  passes.configImageSize = configuration.image.size();
  passes.pConfigImage = configuration.image.data();
  PENROSE_CUPTI(cuptiProfilerHostGetNumOfPasses, passes);
  if (passes.numOfPasses != 1) return std::nullopt;
  return configuration;
}

}  // namespace

Configuration Configure(const std::string& chip, const std::vector<uint8_t>& availability) {
  for (const MetricSet& set : kMetricSets) {
    if (std::optional<Configuration> configuration = Compile(chip, availability, set))
      return *std::move(configuration);
  }
  throw Failure("no known set of metrics fits one pass on the chip " + chip);
}

}  // namespace penrose::sampler
