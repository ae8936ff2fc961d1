#pragma once

#include "common/base/log.h"
#include "common/net/metrics.h"
#include "fleet/protocol/task.h"

namespace penrose::serving {

// Tells a server's operator when a key directory expires, after which agents send nothing. During a
// rotation it goes by the first to expire, since agents use the old one until they switch.
class DirectoryWatch {
 public:
  // `clock` and `metrics` must outlive it.
  template <typename Options>
  DirectoryWatch(const Options& options, const Clock& clock, net::Metrics& metrics, Log log)
      : clock_(&clock), metrics_(&metrics), log_(std::move(log)) {
    directories_.push_back({options.task, options.directory});
    for (auto before = options.predecessor; before; before = before->options.predecessor)
      directories_.push_back({before->options.task, before->options.directory});
  }

  // Reads the files again, so that a renewal needs no restart, and sets the metric. From 30 days
  // before an expiry it warns once a day. Not thread-safe.
  void Check();

 private:
  struct Directory {
    protocol::Task task;
    Path file;
    UnixSeconds next_warning = 0;
  };

  // Returns when it expires, or 0 if it cannot be read.
  UnixSeconds Check(Directory& directory);

  std::vector<Directory> directories_;
  const Clock* clock_;
  net::Metrics* metrics_;
  Log log_;
};

}  // namespace penrose::serving
