#include "fleet/profile/clustering.h"

#include <map>
#include <numeric>

#include "fleet/profile/fingerprint_index.h"

namespace penrose::profile {
namespace {

// The most reported value at each position, which lies nearer to the members than they do to
// each other.
Fingerprint Consensus(std::span<const Sighting> sightings, const Cluster& cluster) {
  Fingerprint::Values values = cluster.centre.values();
  for (size_t i = 0; i < values.size() && cluster.members.size() > 2; ++i) {
    std::map<uint16_t, int64_t> votes;
    for (const size_t member : cluster.members) {
      votes[sightings[member].fingerprint.values()[i]] += sightings[member].reports;
    }
    int64_t most = votes[values[i]];
    for (const auto& [value, count] : votes) {
      if (count <= most) continue;
      most = count;
      values[i] = value;
    }
  }
  return Fingerprint(values);
}

// Each sighting joins the best centre, or becomes one. A seed that matches an earlier seed is
// dropped, which mends an application that the first pass split.
std::vector<Cluster> Assign(std::span<const Sighting> sightings, const std::vector<size_t>& order,
                            const std::vector<Fingerprint>& seeds) {
  FingerprintIndex index;
  std::vector<Cluster> clusters;
  const auto find_or_found = [&](const Fingerprint& fingerprint) {
    if (const std::optional<size_t> found = index.Find(fingerprint)) return *found;
    clusters.push_back({.centre = fingerprint});
    return index.Add(fingerprint);
  };
  for (const Fingerprint& seed : seeds) find_or_found(seed);
  for (const size_t member : order) {
    const size_t cluster = find_or_found(sightings[member].fingerprint);
    clusters[cluster].members.push_back(member);
    clusters[cluster].reports += sightings[member].reports;
  }
  std::erase_if(clusters, [](const Cluster& cluster) { return cluster.members.empty(); });
  std::ranges::stable_sort(clusters, std::greater(), &Cluster::reports);
  return clusters;
}

}  // namespace

std::vector<Cluster> ClusterFingerprints(std::span<const Sighting> sightings) {
  std::vector<size_t> order(sightings.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, [&](size_t a, size_t b) {
    return std::tie(sightings[b].reports, sightings[a].fingerprint) <
           std::tie(sightings[a].reports, sightings[b].fingerprint);
  });
  std::vector<Fingerprint> seeds;
  for (const Cluster& cluster : Assign(sightings, order, {})) {
    seeds.push_back(Consensus(sightings, cluster));
  }
  std::vector<Cluster> clusters = Assign(sightings, order, seeds);
  for (Cluster& cluster : clusters) std::ranges::sort(cluster.members);
  return clusters;
}

}  // namespace penrose::profile
