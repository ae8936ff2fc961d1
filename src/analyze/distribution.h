#pragma once

#include <bit>
#include <vector>

#include "analyze/sums.h"

namespace penrose::analyze {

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
    Count(BucketOf(value), 1);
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
    archive(moments_, range_, buckets_);
  }

 private:
  struct Bucket {
    int64_t number;
    int64_t count;
  };
  static constexpr int64_t kManyValues = 1000;

  void Count(int number, int64_t count);

  Moments moments_;
  Extent range_;
  // In order. Only those in use until there are many values, and then all between, for speed.
  std::vector<Bucket> buckets_;
};

}  // namespace penrose::analyze
