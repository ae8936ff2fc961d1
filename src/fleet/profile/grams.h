#pragma once

#include <unordered_map>

#include "fleet/profile/fingerprint.h"
#include "fleet/profile/tokens.h"

// From sequences of kernels to a fingerprint. docs/auditor/fingerprint.md has the definitions.
namespace penrose::profile {

// How often each 3-gram ran. Counts add up, so tracing windows combine into the whole program.
class GramCounts {
 public:
  explicit GramCounts(int version) : version_(version) {}

  void Add(uint64_t gram, double times) { counts_[gram] += times; }
  void AddHeavyClass(uint8_t bit) { heavy_classes_ |= bit; }

  int version() const { return version_; }
  size_t size() const { return counts_.size(); }

  // A 3-gram weighs a power of its count. Start-up then fades beside the steady state, but one
  // busy loop, such as an optimiser's, does not hide the rest. Scaling all counts changes nothing.
  // Gives Idle() if nothing was added.
  Fingerprint ToFingerprint(uint64_t seed) const;

 private:
  int version_;
  std::unordered_map<uint64_t, double> counts_;
  uint8_t heavy_classes_ = 0;
};

// Takes the kernels of one stream in one window or recording, in order.
class GramSequence {
 public:
  // Each 3-gram counts `times` times. `counts` must outlast it.
  explicit GramSequence(GramCounts& counts, double times = 1) : counts_(&counts), times_(times) {}

  void Add(const Token& token, int64_t start_ns = 0, int64_t end_ns = 0);
  void Finish();

 private:
  void Count(uint64_t first, uint64_t second, uint64_t third);
  void EndBurst();

  GramCounts* counts_;
  double times_;
  bool has_tokens_ = false;
  bool has_auxiliary_ = false;
  int64_t end_ns_ = 0;
  // The burst since the last long pause: its length, and its first and last two tokens.
  size_t tokens_ = 0;
  std::array<uint64_t, 2> first_{};
  uint64_t before_last_ = 0;
  uint64_t last_ = 0;
};

}  // namespace penrose::profile
