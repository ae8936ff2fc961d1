#pragma once

#include "fleet/profile/fingerprint.h"

namespace penrose::profile {

struct Sighting {
  Fingerprint fingerprint;
  int64_t reports = 1;
};

struct Cluster {
  // Every member matches it.
  Fingerprint centre;
  // Positions in the input, ascending.
  std::vector<size_t> members;
  int64_t reports = 0;
};

// Groups fingerprints into applications. Each member matches its cluster's centre, so a chain of
// resemblances cannot join two unlike programs. The input's order does not affect the grouping.
std::vector<Cluster> ClusterFingerprints(std::span<const Sighting> sightings);

}  // namespace penrose::profile
