#pragma once

#include "common/base/log.h"
#include "common/net/metrics.h"
#include "fleet/protocol/task.h"

namespace penrose::tokens {

// Tells a server's operator when the key directory expires, after which agents send nothing.
class DirectoryWatch {
 public:
  // `clock` and `metrics` must outlive it.
  DirectoryWatch(protocol::Task task, Path file, const Clock& clock, net::Metrics& metrics,
                 Log log);

  // Reads the file again, so that a renewal needs no restart, and sets the metric. From 30 days
  // before the expiry it warns once a day. Not thread-safe.
  void Check();

 private:
  const protocol::Task task_;
  Path file_;
  const Clock* clock_;
  net::Metrics* metrics_;
  Log log_;
  UnixSeconds next_warning_ = 0;
};

}  // namespace penrose::tokens
