#pragma once

#include <deque>

#include "tee/pair.h"

namespace penrose::tee {

// Below this size a copy's time is all overhead.
constexpr int64_t kSizeableBytes = 128 << 10;

// An operation in both runs.
struct Sample {
  size_t pair;
  const Operation* off;
  const Operation* on;
  // The one before it, if that is the same in both and the gap is not the host's own work.
  const Operation* before;
  double gap_growth_ns;
  bool had_run_dry;

  double off_ns() const { return static_cast<double>(off->duration_ns()); }
  double on_ns() const { return static_cast<double>(on->duration_ns()); }
  int64_t bytes_in() const { return off->work == Work::kToDevice ? off->bytes : 0; }
  int64_t bytes_out() const { return before->work == Work::kToHost ? before->bytes : 0; }
  bool is_plain_gap() const {
    return had_run_dry && std::max(bytes_in(), bytes_out()) < kSizeableBytes;
  }
};
using Samples = std::vector<Sample>;

// A fit holds all operations in memory, so it takes no trace with more than these.
constexpr int64_t kMostFittedOperations = 20'000'000;

// The samples of some pairs, and the operations that they point to.
class PairSamples {
 public:
  explicit PairSamples(std::span<const Pair> pairs);
  PairSamples(const PairSamples&) = delete;
  PairSamples& operator=(const PairSamples&) = delete;

  const Samples& samples() const { return samples_; }

 private:
  void AddDevice(const Pair& pair, size_t number, size_t device);

  std::deque<Operation> operations_;
  Samples samples_;
};

}  // namespace penrose::tee
