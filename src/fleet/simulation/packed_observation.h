#pragma once

#include "fleet/profile/observer.h"

namespace penrose::simulation {

// An observation without its empty slots, which are nine in ten. The simulator keeps many
// thousands.
class PackedObservation {
 public:
  PackedObservation() = default;
  explicit PackedObservation(const profile::Observation& observation)
      : gpu_(observation.gpu),
        fingerprint_(observation.fingerprint),
        size_(observation.profile.size()) {
    for (size_t slot = 0; slot < size_; ++slot) {
      if (observation.profile[slot] != 0) slots_.emplace_back(slot, observation.profile[slot]);
    }
    slots_.shrink_to_fit();
  }

  profile::Observation Unpack() const {
    profile::Observation observation{gpu_, fingerprint_, profile::Profile(size_)};
    for (const auto& [slot, units] : slots_) observation.profile[slot] = units;
    return observation;
  }

 private:
  profile::GpuModel gpu_;
  profile::Fingerprint fingerprint_;
  size_t size_ = 0;
  std::vector<std::pair<uint32_t, uint32_t>> slots_;
};

}  // namespace penrose::simulation
