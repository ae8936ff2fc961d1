#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace penrose::profile {

// An entry of the public list of GPU models. A report names the model only this coarsely, since a
// rare board's full name would single out its owner.
class GpuModel {
 public:
  // "unknown": not recorded, or not on the list.
  GpuModel() = default;
  // "any": for a cohort that pools all models.
  static GpuModel Any();
  // From a driver's name, such as "NVIDIA H100 80GB HBM3", or from name().
  static GpuModel FromDeviceName(std::string_view device_name);
  // An id from a longer list than this program's gives "unknown".
  static GpuModel FromId(uint16_t id);

  uint16_t id() const { return id_; }
  std::string_view name() const;

  auto operator<=>(const GpuModel&) const = default;

 private:
  explicit GpuModel(uint16_t id) : id_(id) {}

  uint16_t id_ = 0;
};

}  // namespace penrose::profile
