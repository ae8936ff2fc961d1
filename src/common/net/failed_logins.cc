#include "common/net/failed_logins.h"

#include <fmt/core.h>

#include "common/base/clock.h"

namespace penrose::net {
namespace {

constexpr Metric kFailedLoginsMetric = {"penrose_failed_logins_total",
                                        "Requests with a wrong password, token or key."};

}  // namespace

FailedLogins::FailedLogins(Metrics& metrics, Log log) : metrics_(&metrics), log_(std::move(log)) {
  metrics_->Add(kFailedLoginsMetric, {}, 0);
}

void FailedLogins::Record() {
  metrics_->Add(kFailedLoginsMetric);
  const std::scoped_lock lock(mutex_);
  ++count_;
  if (MonotonicNs() < next_line_ns_) return;
  next_line_ns_ = MonotonicNs() + (60 * kSecondNs);
  log_.Warn(
      fmt::format("failed login: a wrong password, token or key ({} since the start)", count_));
}

}  // namespace penrose::net
