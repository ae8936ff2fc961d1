#pragma once

#include "common/base/batcher.h"
#include "common/net/metrics.h"
#include "fleet/protocol/refusal.h"
#include "fleet/roles/aggregator/periods.h"

namespace penrose::aggregator {

// Gives a period's token key, or fails. Thread-safe.
using TokenKeySource = std::function<protocol::TokenKey(protocol::Period)>;

protocol::Refusal CannotStore();

// Checks reports, and has them stored in batches, so that many share one commit. Thread-safe.
class Aggregator {
 public:
  // Gets the refusal, or nothing once the report or an earlier one of its id is durable. It must
  // not block or throw.
  using Acknowledge = std::function<void(std::optional<protocol::Refusal>)>;

  // All that is passed by reference must outlive it.
  Aggregator(const protocol::Task& task, Periods& periods, TokenKeySource token_keys,
             net::Metrics& metrics, Log log);

  // Calls `acknowledge` once, now or from another thread.
  void Accept(ByteView message, Acknowledge acknowledge);

  // Throws a protocol::Refusal unless the period is open and the task needs tokens.
  protocol::TokenKey TokenKeyOf(protocol::Period period);

  // Whether a batch has failed in the last few seconds, and none was stored since.
  bool IsFailing() const;

 private:
  struct Waiting {
    CheckedReport arrival;
    Acknowledge acknowledge;
  };

  protocol::Report Parse(ByteView message) const;
  protocol::TokenNonce CheckToken(const protocol::Report& report);
  void Commit(std::vector<Waiting>& batch);
  std::optional<protocol::Refusal> RefusalFor(Verdict verdict, protocol::Period period,
                                              const ClockReading& now) const;
  void Answer(const Acknowledge& acknowledge, std::optional<protocol::Refusal> refusal,
              bool is_repeated = false);

  const protocol::Task* task_;
  Periods* periods_;
  TokenKeySource token_keys_;
  net::Metrics* metrics_;
  Log log_;
  // On the monotonic clock; 0 after a success.
  std::atomic<int64_t> failed_at_ns_ = 0;
  Batcher<Waiting> batcher_;
};

}  // namespace penrose::aggregator
