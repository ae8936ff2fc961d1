#pragma once

#include "common/base/random.h"
#include "fleet/protocol/task.h"

// When a period's report is sent, in Unix nanoseconds.
namespace penrose::agent {

// Anywhere in what is left of the next period.
int64_t DrawSendTime(const protocol::TaskParameters& task, protocol::Period period, int64_t now_ns,
                     Random& random);

// After so many attempts: exponential back-off with full jitter, on top of the wait that a server
// asked for. Neither goes past the period's close.
int64_t DrawRetryTime(const protocol::TaskParameters& task, protocol::Period period,
                      int64_t attempts, int64_t retry_after_seconds, int64_t now_ns,
                      Random& random);

}  // namespace penrose::agent
