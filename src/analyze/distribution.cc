#include "analyze/distribution.h"

#include <cmath>

namespace penrose::analyze {

int64_t Distribution::LeastIn(int bucket) {
  const int shift = std::max((bucket >> kBucketBits) - 1, 0);
  return int64_t{bucket - (shift << kBucketBits)} << shift;
}

void Distribution::Count(int number, int64_t count) {
  const auto guess = static_cast<size_t>(number - (buckets_.empty() ? 0 : buckets_[0].number));
  if (guess < buckets_.size() && buckets_[guess].number == number) {
    buckets_[guess].count += count;
    return;
  }
  auto place = std::ranges::lower_bound(buckets_, number, {}, &Bucket::number);
  if (place == buckets_.end() || place->number != number)
    place = buckets_.insert(place, {number, 0});
  place->count += count;
  if (moments_.count < kManyValues) return;
  const int64_t first = buckets_.front().number;
  std::vector<Bucket> all(buckets_.back().number - first + 1);
  for (int64_t i = 0; i < std::ssize(all); ++i) all[i].number = first + i;
  for (const Bucket& bucket : buckets_) all[bucket.number - first] = bucket;
  buckets_ = std::move(all);
}

void Distribution::Merge(const Distribution& other) {
  moments_.Merge(other.moments_);
  range_.Merge(other.range_);
  for (const Bucket& bucket : other.buckets_) {
    if (bucket.count > 0) Count(static_cast<int>(bucket.number), bucket.count);
  }
}

int64_t Distribution::Percentile(int percent) const {
  int64_t rank = ((count() * percent) + 99) / 100;
  if (rank <= 1) return least();
  if (rank == count()) return most();
  auto bucket = buckets_.begin();
  for (; rank > bucket->count; ++bucket) rank -= bucket->count;
  const auto number = static_cast<int>(bucket->number);
  return std::clamp((LeastIn(number) + LeastIn(number + 1)) / 2, least(), most());
}

double Distribution::variation() const {
  return sum() == 0 ? 0 : std::sqrt(moments_.variance()) / moments_.mean();
}

int64_t Distribution::CountIn(int from, int to) const {
  int64_t total = 0;
  for (const Bucket& bucket : buckets_) {
    if (bucket.number >= from && bucket.number < to) total += bucket.count;
  }
  return total;
}

}  // namespace penrose::analyze
