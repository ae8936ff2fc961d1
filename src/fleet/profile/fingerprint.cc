#include "fleet/profile/fingerprint.h"

#include <cmath>
#include <limits>
#include <utility>

#include "common/base/mix.h"
#include "common/crypto/hash.h"

namespace penrose::profile {
namespace {

constexpr uint64_t kSplitMixStep = 0x9E3779B97F4A7C15;

Fingerprint Constant(uint16_t value) {
  Fingerprint::Values values{};
  values.fill(value);
  return Fingerprint(values);
}

}  // namespace

Fingerprint Fingerprint::Idle() { return Constant(1); }

Fingerprint Fingerprint::Untraced() { return Constant(2); }

Fingerprint Fingerprint::Decode(ByteView bytes) {
  RequireSize(bytes, kBytes, "the fingerprint");
  ByteReader reader(bytes, "the fingerprint");
  Values values{};
  for (uint16_t& value : values) value = reader.Take<uint16_t>();
  return Fingerprint(values);
}

Bytes Fingerprint::Encode() const {
  ByteWriter writer;
  for (const uint16_t value : values_) writer.Put(value);
  return writer.Finish();
}

size_t Fingerprint::Agreement(const Fingerprint& other) const {
  uint16_t agreement = 0;
  for (size_t i = 0; i < kPositions; ++i) {
    if (values_[i] == other.values_[i]) ++agreement;
  }
  return agreement;
}

uint64_t KernelToken(std::string_view identity) {
  const crypto::Digest digest = crypto::Sha256(AsBytes(identity));
  return ByteReader(digest, "the digest").Take<uint64_t>();
}

void GramCounts::Sequence::Count(uint64_t first, uint64_t second, uint64_t third) {
  counts_->counts_[Mix(Mix(Mix(first) ^ second) ^ third)] += times_;
}

void GramCounts::Sequence::Add(uint64_t token) {
  if (++tokens_ >= 3) Count(before_last_, last_, token);
  before_last_ = std::exchange(last_, token);
}

void GramCounts::Sequence::Finish() {
  if (tokens_ == 1) Count(last_, last_, last_);
  if (tokens_ == 2) {
    Count(before_last_, last_, before_last_);
    Count(last_, before_last_, last_);
  }
}

// At each position every 3-gram draws an exponential time with its weight as the rate, from a
// hash. The earliest wins, and the position keeps 16 other bits of the winner's hash.
Fingerprint GramCounts::ToFingerprint(uint64_t seed) const {
  if (counts_.empty()) return Fingerprint::Idle();
  Fingerprint::Values values{};
  std::array<double, Fingerprint::kPositions> earliest{};
  earliest.fill(std::numeric_limits<double>::infinity());
  for (const auto& [gram, count] : counts_) {
    const double root = std::sqrt(count);
    const double weight = root * std::sqrt(root);
    uint64_t state = Mix(gram ^ seed);
    for (size_t i = 0; i < values.size(); ++i) {
      const uint64_t hash = Mix(state += kSplitMixStep);
      const double uniform = (static_cast<double>(hash >> 16) + 0.5) * 0x1p-48;
      // -log(u) >= 1 - u, so this spares most logarithms. The margin is far above their rounding.
      if (1 - uniform > 1.001 * earliest[i] * weight) continue;
      const double time = -std::log(uniform) / weight;
      if (time < earliest[i]) {
        earliest[i] = time;
        values[i] = static_cast<uint16_t>(hash);
      }
    }
  }
  return Fingerprint(values);
}

}  // namespace penrose::profile
