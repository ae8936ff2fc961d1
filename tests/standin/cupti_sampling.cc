// A stand-in for CUPTI's PM sampling. Each metric has one value, which tells it from the others.
#include <cupti_pmsampling.h>
#include <cupti_profiler_host.h>
#include <cupti_profiler_target.h>
#include <cupti_target.h>

#include <algorithm>

#include "cupti_rules.h"
#include "standin.h"

namespace {

constexpr size_t kSamples = 300;

std::string chip_name;
size_t passes = 0;
size_t samples_per_image = 0;
size_t samples_decoded = 0;
size_t samples_in_image = 0;

bool Mentions(std::string_view metric, std::string_view part) {
  return metric.find(part) != std::string_view::npos;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name,bugprone-macro-parentheses)
#define STANDIN_FUNCTION(name, Parameters, ...)                                                \
  CUptiResult name(Parameters* p) {                                                            \
    STANDIN_ENTER();                                                                           \
    if (p->structSize < 2 * sizeof(void*) || p->structSize > sizeof *p || p->pPriv != nullptr) \
      return CUPTI_ERROR_INVALID_PARAMETER;                                                    \
    __VA_ARGS__;                                                                               \
    return CUPTI_SUCCESS;                                                                      \
  }

STANDIN_FUNCTION(cuptiProfilerInitialize, CUpti_Profiler_Initialize_Params,
                 chip_name = standin::Setting("STANDIN_CHIP", "GH100"))
STANDIN_FUNCTION(cuptiProfilerDeviceSupported, CUpti_Profiler_DeviceSupported_Params,
                 p->isSupported = CUPTI_PROFILER_CONFIGURATION_SUPPORTED)
STANDIN_FUNCTION(cuptiDeviceGetChipName, CUpti_Device_GetChipName_Params,
                 p->pChipName = chip_name.c_str())
STANDIN_FUNCTION(cuptiPmSamplingGetCounterAvailability,
                 CUpti_PmSampling_GetCounterAvailability_Params,
                 p->counterAvailabilityImageSize = 8)
STANDIN_FUNCTION(cuptiProfilerHostInitialize, CUpti_Profiler_Host_Initialize_Params, passes = 1)
STANDIN_FUNCTION(
    cuptiProfilerHostConfigAddMetrics, CUpti_Profiler_Host_ConfigAddMetrics_Params,
    for (size_t i = 0; i < p->numMetrics; ++i) {
      if (chip_name != "GH100" && Mentions(p->ppMetricNames[i], "Triage"))
        return CUPTI_ERROR_INVALID_METRIC_NAME;
      if (chip_name == "GA100" && Mentions(p->ppMetricNames[i], "hit_rate")) passes = 2;
    })
STANDIN_FUNCTION(cuptiProfilerHostGetConfigImageSize, CUpti_Profiler_Host_GetConfigImageSize_Params,
                 p->configImageSize = 8)
STANDIN_FUNCTION(cuptiProfilerHostGetConfigImage, CUpti_Profiler_Host_GetConfigImage_Params, )
STANDIN_FUNCTION(cuptiProfilerHostGetNumOfPasses, CUpti_Profiler_Host_GetNumOfPasses_Params,
                 p->numOfPasses = passes)
STANDIN_FUNCTION(cuptiPmSamplingEnable, CUpti_PmSampling_Enable_Params,
                 standin::Note("sampling " + standin::Setting("CUDA_VISIBLE_DEVICES")))
STANDIN_FUNCTION(cuptiPmSamplingDisable, CUpti_PmSampling_Disable_Params,
                 standin::Note("counters released"))
STANDIN_FUNCTION(
    cuptiPmSamplingSetConfig, CUpti_PmSampling_SetConfig_Params,
    if (passes != 1 || (chip_name == "GA100" &&
                        p->triggerMode != CUPTI_PM_SAMPLING_TRIGGER_MODE_GPU_SYSCLK_INTERVAL)) {
      return CUPTI_ERROR_NOT_SUPPORTED;
    })
STANDIN_FUNCTION(cuptiPmSamplingGetCounterDataSize, CUpti_PmSampling_GetCounterDataSize_Params,
                 p->counterDataSize = samples_per_image = p->maxSamples)
STANDIN_FUNCTION(cuptiPmSamplingCounterDataImageInitialize,
                 CUpti_PmSampling_CounterDataImage_Initialize_Params, samples_in_image = 0)
STANDIN_FUNCTION(cuptiPmSamplingStart, CUpti_PmSampling_Start_Params,
                 if (standin::Has("sampler_crash")) std::abort())
STANDIN_FUNCTION(cuptiPmSamplingStop, CUpti_PmSampling_Stop_Params, )
STANDIN_FUNCTION(cuptiPmSamplingDecodeData, CUpti_PmSampling_DecodeData_Params,
                 p->overflow = standin::Has("sampler_overflow") ? 1 : 0;
                 if (p->overflow != 0) return CUPTI_ERROR_OUT_OF_MEMORY;
                 if (samples_in_image > 0) standin::Harm("the image was not initialised again");
                 samples_in_image = std::min(samples_per_image, kSamples - samples_decoded);
                 samples_decoded += samples_in_image;
                 p->decodeStopReason = samples_decoded < kSamples
                                           ? CUPTI_PM_SAMPLING_DECODE_STOP_REASON_COUNTER_DATA_FULL
                                           : CUPTI_PM_SAMPLING_DECODE_STOP_REASON_END_OF_RECORDS)
STANDIN_FUNCTION(cuptiPmSamplingGetCounterDataInfo, CUpti_PmSampling_GetCounterDataInfo_Params,
                 p->numCompletedSamples = samples_in_image)
STANDIN_FUNCTION(cuptiPmSamplingCounterDataGetSampleInfo,
                 CUpti_PmSampling_CounterData_GetSampleInfo_Params, p->startTimestamp = 5;
                 p->endTimestamp = 1'000'005)
STANDIN_FUNCTION(
    cuptiProfilerHostEvaluateToGpuValues, CUpti_Profiler_Host_EvaluateToGpuValues_Params,
    for (size_t i = 0; i < p->numMetrics; ++i) {
      const std::string_view metric = p->ppMetricNames[i];
      double& value = p->pMetricValues[i] = 25;
      if (Mentions(metric, "dram")) value = 15;
      if (Mentions(metric, "tensor")) value = 35;
      if (Mentions(metric, "warps")) value = 45;
      if (Mentions(metric, "hit_rate")) value = 55;
      if (p->rangeIndex == 0 && samples_decoded == samples_in_image) value = 99;
    })
// NOLINTEND(readability-inconsistent-declaration-parameter-name,bugprone-macro-parentheses)
