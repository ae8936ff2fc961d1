#pragma once

#include "common/base/random.h"
#include "common/net/address.h"
#include "fleet/protocol/task.h"

namespace penrose::deployment {

struct Plan {
  protocol::TaskParameters task;
  // Where each server's peers reach it.
  net::Address relay{"127.0.0.1", 8441};
  net::Address aggregator{"127.0.0.1", 8442};
  net::Address collector{"127.0.0.1", 8443};
  net::Address issuer{"127.0.0.1", 8444};
  // Of the enrolment whose key goes into the agent's folder; 0 for none.
  int64_t first_quota = 100;
};

constexpr std::string_view kFirstEnrolment = "first";

// Makes a task, and in `folder` one folder for each role with its keys and settings and nothing
// else. `folder` must be new or empty, and stays so if this fails.
protocol::Task Create(const Path& folder, const Plan& plan, const Clock& clock, Random& random);

// Signs the key directory for another year, and returns when it now expires. `folder` is the
// operator's own, or the one that Create() made, whose copies are then all renewed.
UnixSeconds RenewDirectory(const Path& folder, const Clock& clock);

}  // namespace penrose::deployment
