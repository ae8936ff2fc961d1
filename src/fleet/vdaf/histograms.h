#pragma once

#include "fleet/vdaf/prio3.h"

namespace penrose::vdaf {

// The circuit for a list of histograms, each of which may have one report's mass at most. It is
// SumVec with four bits a slot. Each histogram has one more slot, its slack, and a check that all
// its slots add up to the mass. The slack is not added up.
class BoundedHistograms final : public Circuit<Field64> {
 public:
  static constexpr size_t kBits = 4;
  static constexpr int64_t kMass = (1 << kBits) - 1;

  // Two aggregators and three proofs, under an id from the draft's range for private use.
  static Prio3Parameters Parameters(Bytes context) {
    return {0xFFFF5045, 2, 3, std::move(context)};
  }

  // The number of slots in each histogram.
  explicit BoundedHistograms(std::vector<size_t> sizes);

  // `slots` has the histograms end to end. The result is valid just if no slot is negative, and no
  // histogram adds up to more than kMass.
  std::vector<Field64> Encode(std::span<const int64_t> slots) const;

  CircuitShape shape() const override { return shape_; }
  std::vector<Field64> Evaluate(std::span<const Field64> measurement,
                                std::span<const Field64> joint_rand, Field64 one,
                                const Gadget<Field64>& gadget) const override;
  std::vector<Field64> Truncate(std::span<const Field64> measurement) const override;

 private:
  std::vector<size_t> sizes_;
  size_t slots_;
  CircuitShape shape_;
};

}  // namespace penrose::vdaf
