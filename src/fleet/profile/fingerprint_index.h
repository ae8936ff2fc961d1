#pragma once

#include <optional>

#include "fleet/profile/fingerprint.h"

namespace penrose::profile {

// Finds a fingerprint's best match without comparing it with all. Candidates are those that agree
// on all of one of 64 bands of 4 positions: 98% of the pairs at the threshold, over 99.9% from 0.6.
class FingerprintIndex {
 public:
  // Saves time if the number of entries is known.
  void Reserve(size_t entries);
  // Returns the entry's number; they count from 0.
  size_t Add(const Fingerprint& fingerprint);

  // The entry that agrees most, if it matches. Of equals, the first added.
  std::optional<size_t> Find(const Fingerprint& fingerprint) const;

 private:
  // One band of one entry, in its bucket's chain.
  struct Link {
    uint32_t key = 0;
    uint32_t next = 0;
  };

  void Chain(size_t link);

  std::vector<Fingerprint> entries_;
  // In the order of the entries, so that a link's position gives its entry.
  std::vector<Link> links_;
  std::vector<uint32_t> heads_;
};

}  // namespace penrose::profile
