#include "fleet/roles/agent/send_time.h"

#include <cmath>

namespace penrose::agent {
namespace {

// Fractions of the period. Nothing is sent at its start, since clocks differ, and its end is kept
// for retries.
constexpr double kEarliest = 0.02;
constexpr double kLatest = 0.9;
constexpr double kFirstRetryNs = 10.0 * kSecondNs;
constexpr double kLongestRetryNs = 3600.0 * kSecondNs;

}  // namespace

int64_t DrawSendTime(const protocol::TaskParameters& task, protocol::Period period, int64_t now_ns,
                     Random& random) {
  const int64_t opens_ns = (period + 1) * task.period_seconds * kSecondNs;
  const auto length = static_cast<double>(task.period_seconds * kSecondNs);
  const double from = std::max(kEarliest, static_cast<double>(now_ns - opens_ns) / length);
  if (from >= 1) return now_ns;
  const double to = std::max(kLatest, (from + 1) / 2);
  return opens_ns + std::llround(std::lerp(from, to, random.DrawFraction()) * length);
}

int64_t DrawRetryTime(const protocol::TaskParameters& task, protocol::Period period,
                      int64_t attempts, int64_t retry_after_seconds, int64_t now_ns,
                      Random& random) {
  const auto left = static_cast<double>(((period + 2) * task.period_seconds * kSecondNs) - now_ns);
  const double asked =
      std::clamp(left / 4, 0.0, static_cast<double>(retry_after_seconds) * kSecondNs);
  const double backoff = kFirstRetryNs * std::exp2(static_cast<double>(attempts - 1));
  const double longest = std::max(std::min({backoff, kLongestRetryNs, left / 2}), 1e8);
  return now_ns + std::llround(asked + (longest * random.DrawFraction()));
}

}  // namespace penrose::agent
