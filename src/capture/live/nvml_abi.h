#pragma once

#include <array>
#include <cstdint>

// The part of NVML's binary interface that is used here, so that Penrose builds without CUDA.
// tests/standin/abi_check.cc holds it against NVIDIA's header.
namespace penrose::live::nvml {

using Result = uint32_t;
constexpr Result kSuccess = 0;
constexpr Result kNotSupported = 3;

constexpr Result kInsufficientSize = 7;
constexpr Result kFunctionNotFound = 13;

using Device = void*;
using GpmSample = void*;

struct Utilization {
  uint32_t gpu;
  uint32_t memory;
};

struct Memory {
  uint64_t total;
  uint64_t free;
  uint64_t used;
};

// Unlike the first, it does not count what the driver reserves as used.
struct MemoryV2 {
  uint32_t version;
  uint64_t total;
  uint64_t reserved;
  uint64_t free;
  uint64_t used;
};
constexpr uint32_t kMemoryV2Version = sizeof(MemoryV2) | (2U << 24);

struct ProcessInfo {
  uint32_t pid;
  uint64_t memory;
  uint32_t gpu_instance;
  uint32_t compute_instance;
};

struct ProcessUtilization {
  uint32_t pid;
  uint64_t time_us;
  uint32_t sm;
  std::array<uint32_t, 3> unused;
};

struct FieldValue {
  uint32_t id;
  uint32_t scope;
  std::array<int64_t, 2> unused_times;
  uint32_t unused_type;
  Result result;
  uint64_t value;
};
// KiB ever sent and received.
constexpr std::array<uint32_t, 2> kNvlinkFields = {138, 139};
constexpr uint32_t kAllLinks = UINT32_MAX;

struct ConfidentialState {
  uint32_t environment;
  uint32_t feature;
  uint32_t developer_tools;
};

struct ConfidentialSettings {
  uint32_t version;
  ConfidentialState state;
  uint32_t multi_gpu;
};
constexpr uint32_t kConfidentialSettingsVersion = sizeof(ConfidentialSettings) | (1U << 24);
constexpr uint32_t kProtectedPcie = 1;

struct GpmSupport {
  uint32_t version;
  uint32_t is_supported;
};

struct GpmMetric {
  uint32_t id;
  Result result;
  double value;
  std::array<const char*, 3> unused;
};

struct GpmMetrics {
  uint32_t version;
  uint32_t count;
  GpmSample first;
  GpmSample second;
  // NVML's own array grows with every release; this one is longer than any so far.
  std::array<GpmMetric, 1024> metrics;
};
constexpr uint32_t kGpmVersion = 1;
constexpr uint32_t kGpmSm = 2;
constexpr uint32_t kGpmOccupancy = 3;
constexpr uint32_t kGpmTensor = 5;
constexpr uint32_t kGpmDram = 10;

}  // namespace penrose::live::nvml
