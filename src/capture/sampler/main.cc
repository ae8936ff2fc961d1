// penrose-pm-sampler, which the agent starts for each stretch of PM sampling.
//
//   sample MILLISECONDS   samples the first visible GPU; live/pm_sampling.h has the output's form
//   metrics CHIP          lists the metrics that would be sampled on a chip, without a GPU
#include <dlfcn.h>

#include <chrono>
#include <cstdlib>
#include <iostream>
#include <thread>
#include <utility>

#include "capture/sampler/configuration.h"

namespace penrose::sampler {
namespace {

// Nanoseconds; or on chips that cannot count those, cycles of about that length.
constexpr uint64_t kInterval = 1'000'000;
constexpr size_t kHardwareBufferBytes = size_t{32} << 20;
constexpr uint32_t kSamplesPerImage = 256;
constexpr int kMaxDecodes = 16;

void StartDriver() {
  void* driver = dlopen("libcuda.so.1", RTLD_NOW);
  void* init = driver != nullptr ? dlsym(driver, "cuInit") : nullptr;
  if (init == nullptr || reinterpret_cast<decltype(&cuInit)>(init)(0) != CUDA_SUCCESS)
    throw Failure("CUDA does not start");
}

// Returns the chip's name.
std::string OpenDevice() {
  StartDriver();
  PENROSE_PARAMETERS(CUpti_Profiler_Initialize_Params, start, pPriv);
  PENROSE_CUPTI(cuptiProfilerInitialize, start);
  PENROSE_PARAMETERS(CUpti_Profiler_DeviceSupported_Params, support, api);
  support.api = CUPTI_PROFILER_PM_SAMPLING;
  PENROSE_CUPTI(cuptiProfilerDeviceSupported, support);
  if (support.isSupported != CUPTI_PROFILER_CONFIGURATION_SUPPORTED)
    throw Failure("this GPU, or its virtual or confidential mode, does not allow it");
  PENROSE_PARAMETERS(CUpti_Device_GetChipName_Params, chip, pChipName);
  PENROSE_CUPTI(cuptiDeviceGetChipName, chip);
  return chip.pChipName;
}

std::vector<uint8_t> ReadAvailability() {
  PENROSE_PARAMETERS(CUpti_PmSampling_GetCounterAvailability_Params, ask,
                     pCounterAvailabilityImage);
  PENROSE_CUPTI(cuptiPmSamplingGetCounterAvailability, ask);
  std::vector<uint8_t> image(ask.counterAvailabilityImageSize);
  ask.pCounterAvailabilityImage = image.data();
  PENROSE_CUPTI(cuptiPmSamplingGetCounterAvailability, ask);
  return image;
}

// Holds the GPU's counters while it lives.
class Sampler {
 public:
  explicit Sampler(Configuration configuration) : configuration_(std::move(configuration)) {
    PENROSE_PARAMETERS(CUpti_PmSampling_Enable_Params, enable, pPmSamplingObject);
    PENROSE_CUPTI(cuptiPmSamplingEnable, enable);
    object_ = enable.pPmSamplingObject;
  }
  Sampler(const Sampler&) = delete;
  Sampler& operator=(const Sampler&) = delete;
  ~Sampler() {
    PENROSE_PARAMETERS(CUpti_PmSampling_Disable_Params, disable, pPmSamplingObject);
    disable.pPmSamplingObject = object_;
    disable_(&disable);
  }

  void Sample(const std::string& chip, std::chrono::milliseconds length) {
    PENROSE_PARAMETERS(CUpti_PmSampling_SetConfig_Params, set, triggerMode);
    set.pPmSamplingObject = object_;
    set.configSize = configuration_.image.size();
    set.pConfig = configuration_.image.data();
    set.hardwareBufferSize = kHardwareBufferBytes;
    set.samplingInterval = kInterval;
    set.triggerMode = chip == "GA100" || chip.starts_with("TU")
                          ? CUPTI_PM_SAMPLING_TRIGGER_MODE_GPU_SYSCLK_INTERVAL
                          : CUPTI_PM_SAMPLING_TRIGGER_MODE_GPU_TIME_INTERVAL;
    PENROSE_CUPTI(cuptiPmSamplingSetConfig, set);

    PENROSE_PARAMETERS(CUpti_PmSampling_GetCounterDataSize_Params, size, counterDataSize);
    size.pPmSamplingObject = object_;
    size.pMetricNames = configuration_.metrics.data();
    size.numMetrics = configuration_.metrics.size();
    size.maxSamples = kSamplesPerImage;
    PENROSE_CUPTI(cuptiPmSamplingGetCounterDataSize, size);
    data_.resize(size.counterDataSize);
    ClearData();

    PENROSE_PARAMETERS(CUpti_PmSampling_Start_Params, start, pPmSamplingObject);
    start.pPmSamplingObject = object_;
    PENROSE_CUPTI(cuptiPmSamplingStart, start);
    std::this_thread::sleep_for(length);
    PENROSE_PARAMETERS(CUpti_PmSampling_Stop_Params, stop, pPmSamplingObject);
    stop.pPmSamplingObject = object_;
    PENROSE_CUPTI(cuptiPmSamplingStop, stop);
    for (int i = 0; i < kMaxDecodes && Decode(); ++i) ClearData();
  }

 private:
  void ClearData() {
    PENROSE_PARAMETERS(CUpti_PmSampling_CounterDataImage_Initialize_Params, clear, pCounterData);
    clear.pPmSamplingObject = object_;
    clear.counterDataSize = data_.size();
    clear.pCounterData = data_.data();
    PENROSE_CUPTI(cuptiPmSamplingCounterDataImageInitialize, clear);
  }

  // Returns whether more samples wait.
  bool Decode() {
    PENROSE_PARAMETERS(CUpti_PmSampling_DecodeData_Params, decode, overflow);
    decode.pPmSamplingObject = object_;
    decode.pCounterDataImage = data_.data();
    decode.counterDataImageSize = data_.size();
    const CUptiResult result = PENROSE_TRY_CUPTI(cuptiPmSamplingDecodeData, decode);
    if (decode.overflow != 0) throw Failure("the GPU's sample buffer overflowed");
    Check(result, "cuptiPmSamplingDecodeData");

    PENROSE_PARAMETERS(CUpti_PmSampling_GetCounterDataInfo_Params, info, numCompletedSamples);
    info.pCounterDataImage = data_.data();
    info.counterDataImageSize = data_.size();
    PENROSE_CUPTI(cuptiPmSamplingGetCounterDataInfo, info);
    for (size_t i = 0; i < info.numCompletedSamples; ++i) {
      // NVIDIA says that the first may be an outlier.
      if (std::exchange(has_skipped_first_, true)) PrintSample(i);
    }
    return decode.decodeStopReason == CUPTI_PM_SAMPLING_DECODE_STOP_REASON_COUNTER_DATA_FULL;
  }

  void PrintSample(size_t index) {
    PENROSE_PARAMETERS(CUpti_PmSampling_CounterData_GetSampleInfo_Params, times, endTimestamp);
    times.pPmSamplingObject = object_;
    times.pCounterDataImage = data_.data();
    times.counterDataImageSize = data_.size();
    times.sampleIndex = index;
    PENROSE_CUPTI(cuptiPmSamplingCounterDataGetSampleInfo, times);

    std::vector<double> values(configuration_.metrics.size());
    PENROSE_PARAMETERS(CUpti_Profiler_Host_EvaluateToGpuValues_Params, evaluate, pMetricValues);
    evaluate.pHostObject = configuration_.host;
    evaluate.pCounterDataImage = data_.data();
    evaluate.counterDataImageSize = data_.size();
    evaluate.rangeIndex = index;
    evaluate.ppMetricNames = configuration_.metrics.data();
    evaluate.numMetrics = values.size();
    evaluate.pMetricValues = values.data();
    PENROSE_CUPTI(cuptiProfilerHostEvaluateToGpuValues, evaluate);

    std::cout << times.endTimestamp - times.startTimestamp;
    auto value = values.begin();
    for (const char* metric : configuration_.set)
      std::cout << ' ' << (metric != nullptr ? std::to_string(*value++) : "-");
    std::cout << '\n';
  }

  decltype(&cuptiPmSamplingDisable) disable_ =
      reinterpret_cast<decltype(&cuptiPmSamplingDisable)>(FindInCupti("cuptiPmSamplingDisable"));
  Configuration configuration_;
  CUpti_PmSampling_Object* object_ = nullptr;
  std::vector<uint8_t> data_;
  bool has_skipped_first_ = false;
};

void Run(const std::vector<std::string>& arguments) {
  if (arguments.size() == 2 && arguments[0] == "metrics") {
    for (const char* metric : Configure(arguments[1], {}).metrics) std::cout << metric << '\n';
  } else if (arguments.size() == 2 && arguments[0] == "sample") {
    const std::chrono::milliseconds length(std::stoi(arguments[1]));
    const std::string chip = OpenDevice();
    Sampler(Configure(chip, ReadAvailability())).Sample(chip, length);
  } else {
    throw Failure("usage: penrose-pm-sampler sample MILLISECONDS | metrics CHIP");
  }
}

}  // namespace
}  // namespace penrose::sampler

int main(int argc, char** argv) {
  int status = 0;
  try {
    penrose::sampler::Run({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::cout << "error " << error.what() << '\n';
    status = 1;
  }
  std::cout.flush();
  // Shutting CUPTI's profiler down is reported to crash, and the process's end frees it all.
  std::_Exit(status);
}
