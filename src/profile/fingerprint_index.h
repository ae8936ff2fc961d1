#pragma once

#include <optional>

#include "profile/fingerprint.h"

namespace penrose::profile {

// Finds a fingerprint's best match without comparing it with all. Candidates are those that agree
// on all of one of 64 bands of 4 positions: 98% of the pairs at the threshold, over 99.9% from 0.6.
class FingerprintIndex {
 public:
  // Returns the entry's number; they count from 0.
  size_t Add(const Fingerprint& fingerprint);

  // The entry that agrees most, if it matches. Of equals, the first added.
  std::optional<size_t> Find(const Fingerprint& fingerprint) const;

 private:
  std::vector<Fingerprint> entries_;
  std::unordered_multimap<uint64_t, size_t> entries_by_band_;
};

}  // namespace penrose::profile
