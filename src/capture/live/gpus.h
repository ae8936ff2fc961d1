#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace penrose::live {

// A physical GPU, whatever MIG instances it has.
struct Gpu {
  // As nvidia-smi shows it: GPU-8-4-4-4-12 hexadecimal digits.
  std::string uuid;
  std::string name;
};

// Numbers the machine's GPUs, which each process numbers in its own way.
class GpuTable {
 public:
  // If `gpus` is empty they are unknown, and what probes say of them is believed.
  explicit GpuTable(std::vector<Gpu> gpus) : gpus_(std::move(gpus)), may_grow_(gpus_.empty()) {}

  std::optional<int64_t> Find(const Gpu& seen);
  const std::vector<Gpu>& gpus() const { return gpus_; }

 private:
  std::vector<Gpu> gpus_;
  bool may_grow_;
};

std::string FormatUuid(const std::array<uint8_t, 16>& bytes);

}  // namespace penrose::live
