#pragma once

#include <unordered_map>

#include "common/base/bytes.h"

namespace penrose::profile {

constexpr uint16_t kFingerprintVersion = 1;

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

// Stands for a kernel in 3-grams. `identity` is trace::KernelName::identity.
uint64_t KernelToken(std::string_view identity);

// How often each 3-gram ran. Counts add up, so tracing windows combine into the whole program.
class GramCounts {
 public:
  // Takes the tokens of one stream's kernels in one window, in order.
  class Sequence {
   public:
    // Each 3-gram counts `times` times. `counts` must outlast it.
    explicit Sequence(GramCounts& counts, double times = 1) : counts_(&counts), times_(times) {}

    void Add(uint64_t token);
    // Fewer than three tokens are taken as a loop, so that they have the 3-grams of a longer run of
    // the same loop.
    void Finish();

   private:
    void Count(uint64_t first, uint64_t second, uint64_t third);

    GramCounts* counts_;
    double times_;
    size_t tokens_ = 0;
    uint64_t last_ = 0;
    uint64_t before_last_ = 0;
  };

  size_t size() const { return counts_.size(); }

  // A 3-gram weighs count^(3/4). Autotuning trials and start-up then fade beside the steady
  // state, but one busy loop, such as an optimiser's, does not hide the rest. Scaling all counts
  // changes nothing. Gives Idle() if nothing was added.
  Fingerprint ToFingerprint(uint64_t seed) const;

 private:
  std::unordered_map<uint64_t, double> counts_;
};

}  // namespace penrose::profile
