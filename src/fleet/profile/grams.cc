#include "fleet/profile/grams.h"

#include <cmath>
#include <limits>
#include <utility>

#include "common/base/mix.h"

namespace penrose::profile {
namespace {

constexpr uint64_t kSplitMixStep = 0x9E3779B97F4A7C15;
// A program with one more heavy class, which windows may have missed, can still match in the rest.
constexpr size_t kPositionsByHeavyClasses = 96;
// Half a tracing window. Few windows would show the kernels on both sides of such a pause.
constexpr int64_t kLongPauseNs = 25'000'000;
// Stands for a stream's kernels if all of them are auxiliary.
constexpr uint64_t kOnlyAuxiliary = 1;

}  // namespace

// At each position every 3-gram draws an exponential time with its weight as the rate, from a
// hash. The earliest wins, and the position keeps 16 other bits of the winner's hash.
Fingerprint GramCounts::ToFingerprint(uint64_t seed) const {
  if (counts_.empty()) return Fingerprint::Idle();
  Fingerprint::Values values{};
  std::array<double, Fingerprint::kPositions> earliest{};
  earliest.fill(std::numeric_limits<double>::infinity());
  for (const auto& [gram, count] : counts_) {
    const double root = std::sqrt(count);
    // In version 1, each of an autotuner's trials has a token of its own, and must fade faster.
    const double weight = version_ == 1 ? root * std::sqrt(root) : root;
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
  // Programs that share their loop may still differ in a heavy class that they run seldom, as a
  // vision transformer does from a text encoder. Without any, this changes nothing.
  for (size_t i = 0; i < kPositionsByHeavyClasses; ++i) values[i] ^= heavy_classes_;
  return Fingerprint(values);
}

void GramSequence::Count(uint64_t first, uint64_t second, uint64_t third) {
  counts_->Add(Mix(Mix(Mix(first) ^ second) ^ third), times_);
}

void GramSequence::Add(const Token& token, int64_t start_ns, int64_t end_ns) {
  if (counts_->version() > 1 && start_ns - end_ns_ >= kLongPauseNs) EndBurst();
  end_ns_ = end_ns;
  if (token.value == 0) {
    has_auxiliary_ = true;
    return;
  }
  if (token.joins_repeats && tokens_ > 0 && token.value == last_) return;
  has_tokens_ = true;
  counts_->AddHeavyClass(token.heavy_class);
  if (tokens_ < first_.size()) {
    first_.at(tokens_) = token.value;
  } else {
    Count(before_last_, last_, token.value);
  }
  ++tokens_;
  before_last_ = std::exchange(last_, token.value);
}

// A burst is taken as a loop, so that a short one has the 3-grams of a longer run of the same
// kernels. Version 1 does that only where there would be no 3-gram at all.
void GramSequence::EndBurst() {
  if (tokens_ == 1) Count(last_, last_, last_);
  if (tokens_ == 2 || (tokens_ > 2 && counts_->version() > 1)) {
    Count(before_last_, last_, first_[0]);
    Count(last_, first_[0], first_[1]);
  }
  tokens_ = 0;
}

void GramSequence::Finish() {
  EndBurst();
  if (has_auxiliary_ && !has_tokens_) Count(kOnlyAuxiliary, kOnlyAuxiliary, kOnlyAuxiliary);
}

}  // namespace penrose::profile
