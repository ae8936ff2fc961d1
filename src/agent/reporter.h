#pragma once

#include <chrono>

#include "crypto/paillier_encryptor.h"
#include "net/client.h"
#include "profile/observer.h"
#include "protocol/directory.h"
#include "protocol/report.h"

namespace penrose::agent {

struct Options {
  protocol::Task task;
  protocol::Directory directory;
  net::Peer relay;
  // The longest wait before the first retry. It doubles for each further one.
  std::chrono::milliseconds retry_wait{500};

  // From agent.toml; `location` is as for Settings::Load().
  static Options Load(const Path& location);
};

// Encrypts observations and sends them through the relay. Thread-safe if `random` is.
class Reporter {
 public:
  Reporter(Options options, const Clock& clock, Random& random);

  // Reports for the period that is open, and returns it once the aggregator has stored the report.
  // While the relay or the aggregator is unavailable it tries four times.
  protocol::Period Submit(const profile::Observation& observation);

 private:
  net::Response Deliver(const protocol::Report& report);
  net::Response TryDelivery(ByteView request);

  Options options_;
  const Clock* clock_;
  Random* random_;
  crypto::PaillierEncryptor encryptor_;
  net::Client relay_;
};

}  // namespace penrose::agent
