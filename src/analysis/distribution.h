#pragma once

#include <bit>
#include <vector>

#include "analysis/sums.h"

namespace penrose::analysis {

// Lengths of time in buckets, 64 to each doubling. A percentile is within 0.8% of the true one, and
// exact below 128; everything else is exact.
class Distribution {
 public:
  static constexpr int kBucketBits = 6;

  static int BucketOf(int64_t value) {
    const auto bits = static_cast<int>(std::bit_width(static_cast<uint64_t>(value)));
    const int shift = std::max(bits - kBucketBits - 1, 0);
    return (shift << kBucketBits) + static_cast<int>(value >> shift);
  }
  static int64_t LeastIn(int bucket);

  // `value` is not negative.
  void Add(int64_t value) {
    moments_.Add(value);
    range_.Add(value, value);
    const int bucket = BucketOf(value);
    if (bucket < first_bucket_ || bucket >= end_bucket()) Reach(bucket);
    ++counts_[bucket - first_bucket_];
  }
  void Merge(const Distribution& other);

  const Moments& moments() const { return moments_; }
  int64_t count() const { return moments_.count; }
  Wide sum() const { return moments_.sum; }
  // These are 0 without values.
  int64_t least() const { return count() > 0 ? range_.first_ns : 0; }
  int64_t most() const { return count() > 0 ? range_.last_ns : 0; }
  // By nearest rank: the least value that `percent` of all do not exceed.
  int64_t Percentile(int percent) const;
  // The standard deviation over the mean.
  double variation() const;

  // In the buckets from `from` up to `to`.
  int64_t CountIn(int from, int to) const;

  template <typename Archive>
  void serialize(Archive& archive) {
    archive(moments_, range_, first_bucket_, counts_);
  }

 private:
  int end_bucket() const { return first_bucket_ + static_cast<int>(counts_.size()); }
  void Reach(int bucket);

  Moments moments_;
  Extent range_;
  int first_bucket_ = 0;
  std::vector<int64_t> counts_;
};

}  // namespace penrose::analysis
