#pragma once

#include "common/base/batcher.h"
#include "common/net/metrics.h"
#include "fleet/protocol/refusal.h"
#include "fleet/roles/aggregator/periods.h"

namespace penrose::aggregator {

// Gives a period's token key, or fails. Thread-safe.
using TokenKeySource = std::function<protocol::TokenKey(protocol::Period)>;

protocol::Refusal CannotStore();

// Checks reports, and has them verified by the helper and stored in batches, so that many share one
// request and one commit. Thread-safe.
class Aggregator {
 public:
  // Gets the refusal, or nothing once the report or an earlier one of its id is durable. It must
  // not block or throw.
  using Acknowledge = std::function<void(std::optional<protocol::Refusal>)>;

  // All that is passed by reference must outlive it. `helper` is null if the task has none.
  Aggregator(const protocol::Task& task, Periods& periods, TokenKeySource token_keys,
             net::Metrics& metrics, Log log, HelperClient* helper = nullptr);

  // Calls `acknowledge` once, now or from another thread.
  void Accept(ByteView message, Acknowledge acknowledge);

  // Throws a protocol::Refusal unless the period is open and the task needs tokens.
  protocol::TokenKey TokenKeyOf(protocol::Period period);

  // Whether a batch has failed at that step in the last few seconds, and none has passed it since.
  bool IsFailingToStore() const;
  bool IsFailingToVerify() const;

 private:
  struct Waiting {
    CheckedReport arrival;
    Acknowledge acknowledge;
    // Only for a task with a helper.
    protocol::ReportShare share;
  };

  protocol::Report Parse(ByteView message) const;
  void RequireOpen(protocol::Period period);
  void Check(ByteView message, Waiting& waiting);
  void CheckToken(Waiting& waiting);
  void Verify(std::vector<Waiting>& batch);
  void Commit(std::vector<Waiting>& batch);
  std::optional<protocol::Refusal> RefusalFor(Verdict verdict, protocol::Period period,
                                              const ClockReading& now) const;
  void Answer(const Acknowledge& acknowledge, std::optional<protocol::Refusal> refusal,
              bool is_repeated = false);

  const protocol::Task* task_;
  Periods* periods_;
  HelperClient* helper_;
  TokenKeySource token_keys_;
  net::Metrics* metrics_;
  Log log_;
  // On the monotonic clock; 0 after a success.
  std::atomic<int64_t> commit_failed_at_ns_ = 0;
  std::atomic<int64_t> helper_failed_at_ns_ = 0;
  Batcher<Waiting> to_commit_;
  // It feeds the other, and so must end first.
  Batcher<Waiting> to_verify_;
};

}  // namespace penrose::aggregator
