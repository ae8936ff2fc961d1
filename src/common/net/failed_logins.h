#pragma once

#include <mutex>

#include "common/base/log.h"
#include "common/net/metrics.h"

namespace penrose::net {

// Counts requests that came with a wrong secret, and logs at most a line a minute of them, so that
// an outsider cannot fill the log. Thread-safe.
class FailedLogins {
 public:
  // `metrics` must outlive it.
  FailedLogins(Metrics& metrics, Log log);

  void Record();

 private:
  Metrics* metrics_;
  Log log_;
  std::mutex mutex_;
  int64_t count_ = 0;
  int64_t next_line_ns_ = 0;
};

}  // namespace penrose::net
