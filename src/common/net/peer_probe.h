#pragma once

#include "common/base/log.h"
#include "common/net/client.h"

namespace penrose::net {

// Asks a server that a role depends on whether it is ready. Thread-safe.
class PeerProbe {
 public:
  // `role` is the peer's.
  PeerProbe(std::string role, Peer peer, Log log);

  // As Monitoring::obstacle. It asks at most once a second, however often it is called.
  std::string Obstacle();

 private:
  // For the log; empty if the peer is ready.
  std::string Ask();

  std::string role_;
  Client client_;
  Log log_;
  std::mutex mutex_;
  int64_t next_ns_ = 0;
  bool is_ready_ = true;
};

}  // namespace penrose::net
