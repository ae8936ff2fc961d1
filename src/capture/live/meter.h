#pragma once

#include <map>
#include <memory>

#include "capture/live/gpus.h"
#include "capture/live/nvml_library.h"
#include "trace/model/event.h"

namespace penrose::live {

// A process that has a context on a GPU.
struct Holder {
  int64_t pid = 0;
  // Its use of the GPU since the last reading, beside the others'. 0 for all if that is unknown.
  double load = 0;
};

struct GpuState {
  // The caller sets its times.
  trace::Reading reading;
  // Empty if NVML cannot list them.
  std::optional<std::vector<Holder>> holders;
  // For each counter that the reading lacks, why.
  std::map<std::string, std::string> missing;
  bool is_mig = false;
  // It is in confidential mode, and not in the developer-tools kind of it.
  bool forbids_tracing = false;
};

// Reads every GPU's counters through NVML, which needs no privilege and touches no process.
class Meter {
 public:
  // Fails if there is no driver or no GPU.
  Meter();
  Meter(const Meter&) = delete;
  Meter& operator=(const Meter&) = delete;
  ~Meter();

  const std::vector<Gpu>& gpus() const { return gpus_; }
  // GPUs that NVML lists but cannot open, each with the reason.
  const std::vector<std::string>& unusable() const { return unusable_; }
  // The CUDA version that the driver supports; 0 if NVML does not say.
  int driver_version() const { return driver_version_; }
  bool are_all_hopper() const { return are_all_hopper_; }

  // Rates are averages since the last call, and need it to lie over 100 ms back.
  GpuState Read(size_t gpu);

 private:
  struct Device {
    nvml::Device handle = nullptr;
    // The last sample and a spare. Null without GPM.
    std::array<nvml::GpmSample, 2> gpm{};
    bool has_gpm_sample = false;
    std::optional<uint64_t> nvlink_kib;
    int64_t read_at_ns = 0;
    uint64_t loads_seen_us = 0;
  };

  void Open(uint32_t index);
  // Notes the reason if it failed.
  bool Took(nvml::Result result, const std::string& counter, GpuState& state) const;
  void ReadLevels(const Device& device, GpuState& state) const;
  void ReadNvlink(Device& device, int64_t elapsed_ns, GpuState& state) const;
  void ReadGpm(Device& device, int64_t elapsed_ns, GpuState& state);
  void ReadHolders(Device& device, GpuState& state) const;

  NvmlLibrary nvml_;
  std::vector<Gpu> gpus_;
  std::vector<Device> devices_;
  std::vector<std::string> unusable_;
  int driver_version_ = 0;
  bool are_all_hopper_ = true;
  std::unique_ptr<nvml::GpmMetrics> gpm_metrics_ = std::make_unique<nvml::GpmMetrics>();
};

}  // namespace penrose::live
