#include "analysis/distribution.h"

#include <cmath>

namespace penrose::analysis {

int64_t Distribution::LeastIn(int bucket) {
  const int shift = std::max((bucket >> kBucketBits) - 1, 0);
  return int64_t{bucket - (shift << kBucketBits)} << shift;
}

void Distribution::Reach(int bucket) {
  if (counts_.empty()) first_bucket_ = bucket;
  if (bucket < first_bucket_) {
    counts_.insert(counts_.begin(), first_bucket_ - bucket, 0);
    first_bucket_ = bucket;
  }
  if (bucket >= end_bucket()) counts_.resize(bucket - first_bucket_ + 1);
}

void Distribution::Merge(const Distribution& other) {
  if (other.count() == 0) return;
  moments_.Merge(other.moments_);
  range_.Merge(other.range_);
  Reach(other.first_bucket_);
  Reach(other.end_bucket() - 1);
  for (size_t i = 0; i < other.counts_.size(); ++i)
    counts_[other.first_bucket_ - first_bucket_ + i] += other.counts_[i];
}

int64_t Distribution::Percentile(int percent) const {
  int64_t rank = ((count() * percent) + 99) / 100;
  if (rank <= 1) return least();
  if (rank == count()) return most();
  int bucket = first_bucket_;
  while (rank > counts_[bucket - first_bucket_]) rank -= counts_[bucket++ - first_bucket_];
  return std::clamp((LeastIn(bucket) + LeastIn(bucket + 1)) / 2, least(), most());
}

double Distribution::variation() const {
  return sum() == 0 ? 0 : std::sqrt(moments_.variance()) / moments_.mean();
}

int64_t Distribution::CountIn(int from, int to) const {
  int64_t total = 0;
  for (int bucket = std::max(from, first_bucket_); bucket < std::min(to, end_bucket()); ++bucket)
    total += counts_[bucket - first_bucket_];
  return total;
}

}  // namespace penrose::analysis
