#include "fleet/profile/fingerprint_index.h"

#include <bit>
#include <utility>

#include "common/base/mix.h"

namespace penrose::profile {
namespace {

constexpr size_t kBandPositions = 4;
constexpr size_t kBands = Fingerprint::kPositions / kBandPositions;
constexpr uint32_t kNoLink = UINT32_MAX;

std::array<uint32_t, kBands> BandKeys(const Fingerprint& fingerprint) {
  std::array<uint32_t, kBands> keys{};
  for (size_t band = 0; band < kBands; ++band) {
    uint64_t packed = 0;
    for (size_t i = 0; i < kBandPositions; ++i)
      packed = (packed << 16) | fingerprint.values()[(band * kBandPositions) + i];
    keys[band] = static_cast<uint32_t>(Mix(packed) + band);
  }
  return keys;
}

// Keys of 32 bits can coincide, which must not decide a match.
bool ShareBand(const Fingerprint& a, const Fingerprint& b) {
  for (size_t start = 0; start < Fingerprint::kPositions; start += kBandPositions) {
    if (std::equal(&a.values()[start], &a.values()[start] + kBandPositions, &b.values()[start]))
      return true;
  }
  return false;
}

}  // namespace

void FingerprintIndex::Reserve(size_t entries) {
  const size_t buckets = std::bit_ceil(std::max<size_t>(entries, 1) * kBands);
  if (buckets <= heads_.size()) return;
  heads_.assign(buckets, kNoLink);
  for (size_t link = 0; link < links_.size(); ++link) Chain(link);
}

void FingerprintIndex::Chain(size_t link) {
  links_[link].next =
      std::exchange(heads_[links_[link].key & (heads_.size() - 1)], static_cast<uint32_t>(link));
}

size_t FingerprintIndex::Add(const Fingerprint& fingerprint) {
  Reserve(entries_.size() + 1);
  entries_.push_back(fingerprint);
  for (const uint32_t key : BandKeys(fingerprint)) {
    links_.push_back({key});
    Chain(links_.size() - 1);
  }
  return entries_.size() - 1;
}

std::optional<size_t> FingerprintIndex::Find(const Fingerprint& fingerprint) const {
  if (entries_.empty()) return std::nullopt;
  // The chains advance together, so that their misses of the cache overlap.
  std::vector<Link> cursors;
  cursors.reserve(kBands);
  for (const uint32_t key : BandKeys(fingerprint))
    cursors.push_back({key, heads_[key & (heads_.size() - 1)]});
  std::vector<size_t> candidates;
  while (true) {
    std::erase_if(cursors, [](const Link& cursor) { return cursor.next == kNoLink; });
    if (cursors.empty()) break;
    for (Link& cursor : cursors) {
      const Link& link = links_[cursor.next];
      if (link.key == cursor.key) candidates.push_back(cursor.next / kBands);
      cursor.next = link.next;
    }
  }
  std::ranges::sort(candidates);
  candidates.erase(std::ranges::unique(candidates).begin(), candidates.end());

  std::optional<size_t> best;
  size_t needed = Fingerprint::kMatchingPositions;
  for (const size_t candidate : candidates) {
    const size_t agreement = fingerprint.Agreement(entries_[candidate]);
    if (agreement >= needed && ShareBand(fingerprint, entries_[candidate])) {
      best = candidate;
      needed = agreement + 1;
    }
  }
  return best;
}

}  // namespace penrose::profile
