#pragma once

#include <map>
#include <mutex>

#include "fleet/protocol/refusal.h"
#include "fleet/protocol/token.h"
#include "fleet/roles/issuer/enrolment_list.h"

namespace penrose::issuer {

// Signs tokens blindly, within each enrolment's quota. Thread-safe.
//
// It serves the period that is open for reports, the one that is being measured, and the next; and
// one more on each side, for clocks that differ. Other periods get a protocol::Refusal.
class Issuer {
 public:
  Issuer(protocol::Task task, SecretBytes signing_key, const Path& database, const Clock& clock);

  // See protocol::TokenKey::Sign(). The key is made when it is first needed.
  Bytes StateKey(protocol::Period period);

  // The answer to a protocol::TokenRequest, once it has been counted durably. The same request
  // again costs nothing, so an answer that was lost can be fetched again.
  crypto::RsaBlock Issue(ByteView enrolment_key, protocol::Period period, ByteView request);

  // Each enrolment, with its tokens for the open period.
  std::vector<EnrolmentUsage> Usage();

  // Call about once a second. Erases the keys and records of periods that are no longer served.
  void Maintain();

  // Before either is in use: takes over what was enrolled or revoked in `predecessor`, which from
  // then on issues its tokens by this one's enrolments.
  void Succeed(Issuer& predecessor);

 private:
  struct PeriodKey {
    crypto::RsaPrivateKey secret;
    protocol::TokenKey published;
  };

  protocol::Period FirstServed() const { return task_.OpenPeriod(clock_->Now()) - 1; }
  PeriodKey KeyOf(protocol::Period period);
  // Needs `mutex_`.
  Enrolment RequireEnrolment(ByteView key);

  const protocol::Task task_;
  const SecretBytes signing_key_;
  const Clock* clock_;
  Issuer* successor_ = nullptr;
  std::mutex mutex_;
  Store store_;
  std::map<protocol::Period, PeriodKey> keys_;
};

}  // namespace penrose::issuer
