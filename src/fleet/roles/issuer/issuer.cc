#include "fleet/roles/issuer/issuer.h"

#include "common/base/text.h"

namespace penrose::issuer {
namespace {

using protocol::Refusal;

constexpr int64_t kPeriodsServed = 5;

}  // namespace

Issuer::Issuer(protocol::Task task, SecretBytes signing_key, const Path& database,
               const Clock& clock)
    : task_(std::move(task)),
      signing_key_(std::move(signing_key)),
      clock_(&clock),
      store_(database, task_.id()) {}

Issuer::PeriodKey Issuer::KeyOf(protocol::Period period) {
  const protocol::Period first = FirstServed();
  if (period < first || period >= first + kPeriodsServed) {
    throw Refusal(period < first ? protocol::kPeriodClosed : protocol::kPeriodNotOpen,
                  fmt::format("there are no tokens for period {} now; the issuer's clock reads {}",
                              period, FormatUtc(clock_->Now())));
  }
  while (!keys_.contains(period)) {
    if (const std::optional<SecretBytes> saved = store_.PrivateKey(period)) {
      const auto secret = crypto::RsaPrivateKey::Restore(saved->view());
      keys_.emplace(period, PeriodKey{secret, {task_, period, secret.public_key()}});
    } else {
      store_.AddPrivateKey(period, crypto::RsaPrivateKey::Generate().Save().view());
    }
  }
  return keys_.at(period);
}

Bytes Issuer::StateKey(protocol::Period period) {
  const std::scoped_lock lock(mutex_);
  return KeyOf(period).published.Sign(signing_key_);
}

Enrolment Issuer::RequireEnrolment(ByteView key) {
  std::optional<Enrolment> enrolment;
  if (successor_ != nullptr) {
    const std::scoped_lock lock(successor_->mutex_);
    enrolment = successor_->store_.Find(key);
  } else {
    enrolment = store_.Find(key);
  }
  if (!enrolment) throw Refusal(protocol::kNotAdmitted, "the enrolment key is unknown");
  if (enrolment->is_revoked) throw Refusal(protocol::kNotAdmitted, "the enrolment is revoked");
  return *std::move(enrolment);
}

void Issuer::Succeed(Issuer& predecessor) {
  predecessor.successor_ = this;
  store_.Inherit(predecessor.store_, Store::Quotas::kOwn);
}

crypto::RsaBlock Issuer::Issue(ByteView enrolment_key, protocol::Period period, ByteView request) {
  std::unique_lock lock(mutex_);
  RequireEnrolment(enrolment_key);
  const PeriodKey key = KeyOf(period);
  lock.unlock();
  const crypto::RsaBlock signature = protocol::RefuseWith(protocol::kUnprocessable, [&] {
    const auto decoded = protocol::TokenRequest::Decode(request);
    if (decoded.truncated_key_id != key.published.id().back())
      Fail("the token request is for another key than that of period {}", period);
    return key.secret.BlindSign(decoded.blinded_message);
  });

  const crypto::Digest digest = crypto::Sha256(request);
  lock.lock();
  db::Transaction transaction = store_.Begin();
  const Enrolment enrolment = RequireEnrolment(enrolment_key);
  if (store_.WasIssued(enrolment.name, period, digest)) return signature;
  if (store_.CountIssued(enrolment.name, period) >= enrolment.gpus) {
    throw Refusal(protocol::kPeriodFull,
                  fmt::format("the enrolment's quota of {} is used up for period {}",
                              Count(enrolment.gpus, "GPU"), period));
  }
  store_.AddIssued(enrolment.name, period, digest);
  transaction.Commit();
  return signature;
}

std::vector<EnrolmentUsage> Issuer::Usage() {
  const std::scoped_lock lock(mutex_);
  return ListEnrolments(store_, task_.OpenPeriod(clock_->Now()));
}

void Issuer::Maintain() {
  const std::scoped_lock lock(mutex_);
  const protocol::Period first = FirstServed();
  keys_.erase(keys_.begin(), keys_.lower_bound(first));
  store_.EraseBefore(first);
}

}  // namespace penrose::issuer
