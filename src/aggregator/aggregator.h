#pragma once

#include <functional>
#include <mutex>

#include "aggregator/store.h"
#include "base/log.h"
#include "crypto/paillier_encryptor.h"
#include "protocol/refusal.h"
#include "protocol/token.h"

namespace penrose::aggregator {

// For how long the aggregator keeps what outlasts a period. Both count from a period's close.
struct Retention {
  int64_t release_seconds = 30 * protocol::kDaySeconds;
  // Of a discovered application's fingerprint, from the last period in which a report matched it.
  int64_t discovery_seconds = 90 * protocol::kDaySeconds;
};

// Gives a period's token key, or fails. Thread-safe.
using TokenKeySource = std::function<protocol::TokenKey(protocol::Period)>;

// Sums reports under encryption, and releases each period once. Thread-safe, as `random` must be. A
// call that fails leaves what is stored as it was.
class Aggregator {
 public:
  Aggregator(protocol::Task task, const Path& database, const Clock& clock, Random& random, Log log,
             Retention retention = {}, TokenKeySource token_keys = {});

  const protocol::Task& task() const { return task_; }

  // Returns once the report is durable, or if its id already is. Otherwise throws a
  // protocol::Refusal.
  void Accept(ByteView message);

  // Throws a protocol::Refusal unless the period is open and the task needs tokens.
  protocol::TokenKey TokenKeyOf(protocol::Period period) const;

  // Replaces the collector's entries, for the periods that have had no report yet.
  void ReplaceNamedCatalog(std::span<const protocol::CatalogEntry> entries);

  // The first release of a later period. Its bytes never change while it is kept. A period in
  // which no cohort passed has none, just like a period without reports.
  std::optional<Bytes> ReleaseAfter(protocol::Period period);

  // Call about once a second. Closes the periods that are due, and erases what has passed its
  // retention, and earlier states of the sums, whose quotients would be single reports.
  void Maintain();

 private:
  protocol::Report Parse(ByteView message) const;
  [[noreturn]] void RefusePeriod(protocol::Period period, protocol::Period open) const;
  std::optional<protocol::TokenNonce> CheckToken(const protocol::Report& report) const;
  void Expire(protocol::Period open);
  const privacy::CatalogMatcher& MatcherAt(Revision revision);
  crypto::EncryptedSum SumOf(protocol::Period period, const protocol::Cohort& cohort);
  void CloseBefore(protocol::Period open);
  void Close(protocol::Period period);

  const protocol::Task task_;
  const Clock* clock_;
  Random* random_;
  Log log_;
  Retention retention_;
  TokenKeySource token_keys_;
  // Of the noise.
  std::optional<crypto::PaillierEncryptor> encryptor_;
  std::mutex mutex_;
  Store store_;
  std::optional<privacy::CatalogMatcher> matcher_;
  Revision matcher_revision_ = 0;
  std::optional<protocol::Period> expired_at_;
};

}  // namespace penrose::aggregator
