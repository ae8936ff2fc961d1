#include "common/net/peer_probe.h"

#include "common/base/clock.h"

namespace penrose::net {
namespace {

constexpr size_t kMaxProbeAnswerBytes = 65536;
// Well within the 10 s that Prometheus gives a scrape.
constexpr int64_t kProbeTimeoutNs = 3 * kSecondNs;

}  // namespace

PeerProbe::PeerProbe(std::string role, Peer peer, Log log)
    : role_(std::move(role)),
      client_(std::move(peer), kMaxProbeAnswerBytes),
      log_(std::move(log)) {}

std::string PeerProbe::Ask() try {
  const int64_t deadline_ns = MonotonicNs() + kProbeTimeoutNs;
  const Response response =
      client_.Send({.method = "GET", .path = "/readyz", .is_abandoned = [deadline_ns] {
                      return MonotonicNs() > deadline_ns;
                    }});
  // A proxy in front of the peer may not pass this path on, and its 404 is no sign of trouble.
  return response.status >= 500 ? DescribeProblem(response) : "";
} catch (const Error& error) {
  return error.what();
}

std::string PeerProbe::Obstacle() {
  const std::scoped_lock lock(mutex_);
  if (MonotonicNs() >= next_ns_) {
    const std::string cause = Ask();
    if (is_ready_ && !cause.empty())
      log_.Warn(fmt::format("the {} is not ready: {}", role_, cause));
    if (!is_ready_ && cause.empty()) log_.Info(fmt::format("the {} is ready", role_));
    is_ready_ = cause.empty();
    next_ns_ = MonotonicNs() + kSecondNs;
  }
  if (is_ready_) return "";
  return fmt::format("this server cannot use the {}; its log has the cause", role_);
}

}  // namespace penrose::net
