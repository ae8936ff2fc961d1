#pragma once

#include "common/base/bytes.h"

namespace penrose::profile {

// How an application is recognised without its kernel names: a weighted MinHash of the 3-grams of
// kernels on each stream. The share of positions at which two fingerprints agree estimates the
// probability Jaccard index of their weights (Moulton and Jiang, "Maximally consistent sampling
// and the Jaccard index of probability distributions", 2018), to about 0.03.
//
// It is not a secret: whoever guesses a program's kernels can compute it.
class Fingerprint {
 public:
  static constexpr size_t kPositions = 256;
  static constexpr size_t kBytes = 2 * kPositions;
  // Two fingerprints that agree at this many positions are of one application.
  static constexpr size_t kMatchingPositions = kPositions / 2;
  using Values = std::array<uint16_t, kPositions>;

  // The null fingerprint: the application is not to be recognised.
  Fingerprint() = default;
  explicit Fingerprint(const Values& values) : values_(values) {}
  // The GPU had no work.
  static Fingerprint Idle();
  // The GPU had work that was not traced.
  static Fingerprint Untraced();

  static Fingerprint Decode(ByteView bytes);
  Bytes Encode() const;

  const Values& values() const { return values_; }
  size_t Agreement(const Fingerprint& other) const;

  auto operator<=>(const Fingerprint&) const = default;

 private:
  Values values_{};
};

}  // namespace penrose::profile
