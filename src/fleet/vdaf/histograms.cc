#include "fleet/vdaf/histograms.h"

#include <numeric>
#include <utility>

namespace penrose::vdaf {
namespace {

// A proof has twice the chunk's length and twice the calls, rounded up to just under a power of
// two. This gives the shortest.
size_t BestChunkLength(size_t bits) {
  const auto chunk_for = [&](size_t nodes) { return (bits + nodes - 2) / (nodes - 1); };
  size_t nodes = 2;
  while (chunk_for(2 * nodes) + (2 * nodes) < chunk_for(nodes) + nodes) nodes *= 2;
  return chunk_for(nodes);
}

// The last takes all that is left, and so is no bit if the number is out of range.
void AppendBits(int64_t number, std::vector<Field64>& bits) {
  for (size_t bit = 1; bit < BoundedHistograms::kBits; ++bit, number >>= 1)
    bits.emplace_back(number & 1);
  bits.push_back(Field64::FromSigned(number));
}

}  // namespace

BoundedHistograms::BoundedHistograms(std::vector<size_t> sizes)
    : sizes_(std::move(sizes)), slots_(std::reduce(sizes_.begin(), sizes_.end())) {
  if (sizes_.empty()) Fail("a report needs a histogram");
  const size_t bits = kBits * (slots_ + sizes_.size());
  shape_ = ShapeForBits(bits, BestChunkLength(bits), 1 + sizes_.size());
}

std::vector<Field64> BoundedHistograms::Encode(std::span<const int64_t> slots) const {
  if (slots.size() != slots_) Fail("expected {} slots, not {}", slots_, slots.size());
  std::vector<Field64> bits;
  bits.reserve(shape_.measurement_length);
  for (const size_t size : sizes_) {
    int64_t slack = kMass;
    for (const int64_t slot : slots.first(size)) {
      AppendBits(slot, bits);
      slack -= slot;
    }
    AppendBits(slack, bits);
    slots = slots.subspan(size);
  }
  return bits;
}

std::vector<Field64> BoundedHistograms::Evaluate(std::span<const Field64> measurement,
                                                 std::span<const Field64> joint_rand, Field64 one,
                                                 const Gadget<Field64>& gadget) const {
  std::vector<Field64> checks = {
      CheckBits(measurement, shape_.chunk_length, joint_rand, one, gadget)};
  const std::vector<Field64> numbers = NumbersFromBits(measurement, kBits);
  for (std::span<const Field64> rest = numbers; const size_t size : sizes_) {
    const std::span<const Field64> own = rest.first(size + 1);
    checks.push_back(std::accumulate(own.begin(), own.end(), Field64()) - (Field64(kMass) * one));
    rest = rest.subspan(own.size());
  }
  return checks;
}

std::vector<Field64> BoundedHistograms::Truncate(std::span<const Field64> measurement) const {
  const std::vector<Field64> numbers = NumbersFromBits(measurement, kBits);
  std::vector<Field64> slots;
  slots.reserve(slots_);
  for (std::span<const Field64> rest = numbers; const size_t size : sizes_) {
    std::ranges::copy(rest.first(size), std::back_inserter(slots));
    rest = rest.subspan(size + 1);
  }
  return slots;
}

}  // namespace penrose::vdaf
