#pragma once

#include "agent/options.h"
#include "crypto/paillier_encryptor.h"
#include "profile/observer.h"
#include "protocol/report.h"

namespace penrose::agent {

// Encrypts observations and sends them through the relay. Thread-safe if `random` is.
class Reporter {
 public:
  Reporter(Options options, const Clock& clock, Random& random);

  // Reports for the period that is open, and returns it once the aggregator has stored the report.
  // While the relay or the aggregator is unavailable it tries four times.
  protocol::Period Submit(const profile::Observation& observation);

  // Submit()'s two steps. Send() takes an encoded report, tries once, and returns the aggregator's
  // answer. It fails with net::Unreachable if trying again may help.
  protocol::Report Seal(const profile::Observation& observation, protocol::Period period);
  net::Response Send(ByteView report);

 private:
  net::Response SendWithRetries(ByteView report);

  Options options_;
  const Clock* clock_;
  Random* random_;
  crypto::PaillierEncryptor encryptor_;
  net::Client relay_;
};

}  // namespace penrose::agent
