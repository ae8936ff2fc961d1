#include "fleet/privacy/reach.h"

#include <cstdlib>

namespace penrose::privacy {
namespace {

using profile::Fingerprint;

// Far below a match, since two runs that match one catalog entry need not match each other.
constexpr size_t kSimilarPositions = Fingerprint::kMatchingPositions / 4;

// Later periods count too, in case the clock was set back.
bool HasRoom(protocol::Level level, protocol::Period period, const Fingerprint& fingerprint,
             std::span<const CarriedReport> others) {
  const protocol::Bucket& bucket = protocol::kLadder.at(level);
  int64_t taken = 0;
  for (const CarriedReport& other : others) {
    if (other.reach < level || std::abs(other.period - period) >= bucket.periods) continue;
    if (other.fingerprint.Agreement(fingerprint) >= kSimilarPositions) return false;
    ++taken;
  }
  return taken < bucket.most_reports;
}

}  // namespace

protocol::Level ReachOf(protocol::Period period, const Fingerprint& fingerprint,
                        std::span<const CarriedReport> others) {
  if (fingerprint == Fingerprint() || fingerprint == Fingerprint::Idle() ||
      fingerprint == Fingerprint::Untraced())
    return 0;
  protocol::Level reach = 0;
  while (reach < protocol::kLastLevel && HasRoom(reach + 1, period, fingerprint, others)) ++reach;
  return reach;
}

}  // namespace penrose::privacy
