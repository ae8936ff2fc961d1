#include "profile/fingerprint_index.h"

namespace penrose::profile {
namespace {

constexpr size_t kBandPositions = 4;
constexpr size_t kBands = Fingerprint::kPositions / kBandPositions;

uint64_t BandKey(const Fingerprint& fingerprint, size_t band) {
  uint64_t packed = 0;
  for (size_t i = 0; i < kBandPositions; ++i) {
    packed = (packed << 16) | fingerprint.values()[(band * kBandPositions) + i];
  }
  return Mix(packed) + band;
}

}  // namespace

size_t FingerprintIndex::Add(const Fingerprint& fingerprint) {
  const size_t entry = entries_.size();
  entries_.push_back(fingerprint);
  for (size_t band = 0; band < kBands; ++band)
    entries_by_band_.emplace(BandKey(fingerprint, band), entry);
  return entry;
}

std::optional<size_t> FingerprintIndex::Find(const Fingerprint& fingerprint) const {
  std::vector<size_t> candidates;
  for (size_t band = 0; band < kBands; ++band) {
    const auto [first, last] = entries_by_band_.equal_range(BandKey(fingerprint, band));
    for (auto found = first; found != last; ++found) candidates.push_back(found->second);
  }
  std::ranges::sort(candidates);
  candidates.erase(std::ranges::unique(candidates).begin(), candidates.end());

  std::optional<size_t> best;
  size_t needed = Fingerprint::kMatchingPositions;
  for (const size_t candidate : candidates) {
    const size_t agreement = fingerprint.Agreement(entries_[candidate]);
    if (agreement >= needed) {
      best = candidate;
      needed = agreement + 1;
    }
  }
  return best;
}

}  // namespace penrose::profile
