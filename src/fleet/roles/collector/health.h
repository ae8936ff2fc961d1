#pragma once

#include <atomic>

#include "common/net/peer_probe.h"
#include "fleet/roles/collector/collection.h"

namespace penrose::collector {

// The collector's readiness and metrics. They hold nothing that its results do not.
class Health {
 public:
  // All that is passed by reference must outlive it.
  Health(const Options& options, Collection& collection, const Clock& clock, const Log& log);

  // For a server, which this must outlive.
  net::Monitoring ToMonitoring();

  // Has the collection poll, and records how that went. Not thread-safe.
  void Poll();

 private:
  std::string WhyNotReady();
  void MeasureResults();

  // The one whose periods the metrics count in.
  std::atomic<const protocol::Task*> task_;
  Collection* collection_;
  const Clock* clock_;
  net::PeerProbe aggregator_;
  net::Metrics metrics_;
  // The last poll failed in a way that waiting does not mend.
  std::atomic<bool> is_stuck_ = false;
  std::optional<UnixSeconds> measured_until_;
};

}  // namespace penrose::collector
