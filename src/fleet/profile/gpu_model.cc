#include "fleet/profile/gpu_model.h"

#include <algorithm>
#include <array>

#include "common/base/text.h"
#include "trace/kernels/word_search.h"

namespace penrose::profile {
namespace {

constexpr uint16_t kAnyId = 0xFFFF;

// A model's id is its position, on the wire and in databases: only ever append.
constexpr auto kModels = std::to_array<std::string_view>({
    "unknown",   "P100",      "V100",         "T4",           "A100",         "A800",
    "A10",       "A10G",      "A30",          "A40",          "L4",           "L20",
    "L40",       "L40S",      "H100",         "H800",         "H20",          "H200",
    "GH200",     "B200",      "B300",         "GB200",        "GB300",        "GB10",
    "RTX A5000", "RTX A6000", "RTX 6000 Ada", "RTX PRO 6000", "GTX 1080",     "RTX 2080",
    "RTX 3060",  "RTX 3070",  "RTX 3080",     "RTX 3090",     "RTX 4060",     "RTX 4070",
    "RTX 4080",  "RTX 4090",  "RTX 5070",     "RTX 5080",     "RTX 5090",     "MI100",
    "MI210",     "MI250",     "MI250X",       "MI300A",       "MI300X",       "MI308X",
    "MI325X",    "MI350X",    "MI355X",       "RX 7900",      "P4",           "P40",
    "A2",        "A16",       "B100",         "L2",           "TITAN V",      "TITAN RTX",
    "RTX A2000", "RTX A4000", "RTX A4500",    "RTX 4000 Ada", "RTX 5000 Ada", "GTX 1070",
    "GTX 1660",  "RTX 2060",  "RTX 2070",     "RTX 3050",     "RTX 4050",     "RTX 5060",
    "MI50",      "RX 9070",
});

}  // namespace

GpuModel GpuModel::Any() { return GpuModel(kAnyId); }

GpuModel GpuModel::FromDeviceName(std::string_view device_name) {
  const std::string words = trace::ToWords(ToLower(device_name));
  const auto* const found = std::ranges::find_if(kModels, [&](std::string_view model) {
    return Contains(words, trace::ToWords(ToLower(model)));
  });
  return FromId(static_cast<uint16_t>(found - kModels.begin()));
}

GpuModel GpuModel::FromId(uint16_t id) {
  return GpuModel(id < kModels.size() || id == kAnyId ? id : uint16_t{0});
}

std::string_view GpuModel::name() const { return id_ == kAnyId ? "any" : kModels.at(id_); }

}  // namespace penrose::profile
