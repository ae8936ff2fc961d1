#include "capture/live/pm_sampling.h"

#include <cmath>
#include <sstream>

#include "capture/live/probe_server.h"
#include "common/base/error.h"
#include "common/base/process.h"
#include "common/base/text.h"

namespace penrose::live {
namespace {

std::optional<double> ParsePercent(const std::string& word) {
  const std::optional<double> value = ParseNumber(word);
  return value >= 0.0 ? value : std::nullopt;
}

}  // namespace

PmSamples ParsePmSamples(std::string_view output) {
  PmSamples samples;
  std::istringstream lines{std::string(output)};
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("error ")) return {.problem = Printable(line.substr(6))};
    std::istringstream words(line);
    std::string word;
    words >> word;
    trace::Reading reading{.duration_ns = ParseInteger(word).value_or(0)};
    for (std::optional<double>& counter : reading.counters) {
      if (words >> word) counter = ParsePercent(word);
    }
    // Counters are shares of kernel time.
    const bool had_warps =
        reading.counters[static_cast<size_t>(trace::Counter::kOccupancy)].value_or(0) > 0;
    if (reading.duration_ns > 0 && reading.duration_ns < kSecondNs && had_warps)
      samples.readings.push_back(reading);
  }
  return samples;
}

PmSamples SamplePerformanceMonitors(const Gpu& gpu, int64_t timeout_ns) try {
  const Completion completion = RunToEnd(
      {.arguments = {HelperFile(kPmSamplerFile), "sample",
                     std::to_string(kWindowNs / kMillisecondNs)},
       .extra_environment = {{"CUDA_VISIBLE_DEVICES", gpu.uuid}, {"PENROSE_PROBE", "off"}}},
      timeout_ns);
  PmSamples samples = ParsePmSamples(completion.output);
  if (completion.status == 0 || !samples.problem.empty()) return samples;
  return {.problem = completion.status ? "the sampler crashed" : "the sampler did not finish"};
} catch (const CannotStart&) {
  return {.problem = fmt::format("{} cannot be started; it is built only where the headers of "
                                 "CUPTI 12.6 or later are found",
                                 kPmSamplerFile)};
}

}  // namespace penrose::live
