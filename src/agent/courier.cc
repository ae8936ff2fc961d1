#include "agent/courier.h"

#include <cmath>

#include "protocol/routes.h"

namespace penrose::agent {
namespace {

// Parts of a period. Its start is left for clocks that differ, and its end for retries.
constexpr double kEarliest = 0.02;
constexpr double kLatest = 0.9;
constexpr double kFirstRetryNs = 10.0 * kSecondNs;
constexpr double kLongestRetryNs = 3600.0 * kSecondNs;

}  // namespace

Courier::Courier(const Options& options, Spool& spool, const Clock& clock, Random& random, Log log)
    : task_(options.task),
      reporter_(options, clock, random),
      spool_(&spool),
      clock_(&clock),
      random_(&random),
      log_(std::move(log)) {}

int64_t Courier::DrawTime(protocol::Period period) {
  const int64_t opens_ns = task_.StartOf(period + 1) * kSecondNs;
  const auto length = static_cast<double>(task_.parameters().period_seconds * kSecondNs);
  const double from = std::max(kEarliest, static_cast<double>(clock_->NowNs() - opens_ns) / length);
  if (from >= 1) return clock_->NowNs();
  const double to = std::max(kLatest, (from + 1) / 2);
  return opens_ns + std::llround(std::lerp(from, to, random_->DrawFraction()) * length);
}

int64_t Courier::DrawRetryTime(const SpooledReport& report) {
  const int64_t now = clock_->NowNs();
  const auto left = static_cast<double>((task_.CloseOf(report.period) * kSecondNs) - now);
  const double backoff = kFirstRetryNs * std::exp2(static_cast<double>(report.attempts - 1));
  const double longest = std::max(std::min({backoff, kLongestRetryNs, left / 2}), 1e8);
  return now + std::llround(longest * random_->DrawFraction());
}

void Courier::ScheduleDrafts(protocol::Period current) {
  for (SpooledReport& report : spool_->InState(SpooledReport::kDraft)) {
    if (report.period >= current) continue;
    report.state = SpooledReport::kWaiting;
    report.time_ns = DrawTime(report.period);
    spool_->Update(report);
  }
}

void Courier::RescheduleOverdue() {
  for (SpooledReport& report : spool_->InState(SpooledReport::kWaiting)) {
    if (report.time_ns > clock_->NowNs()) return;
    report.time_ns = DrawTime(report.period);
    spool_->Update(report);
  }
}

bool Courier::DeliverNext() {
  if (spool_->NextDueNs().value_or(INT64_MAX) > clock_->NowNs()) return false;
  Deliver(spool_->InState(SpooledReport::kWaiting).at(0));
  return true;
}

// Returns the report's new state.
std::string_view Courier::Attempt(SpooledReport& report) {
  if (clock_->Now() >= task_.CloseOf(report.period)) return SpooledReport::kExpired;
  ++report.attempts;
  try {
    if (report.sealed.empty()) {
      report.sealed = reporter_.Seal(report.draft.observation, report.period).Encode();
      spool_->Update(report);
    }
    const net::Response answer = reporter_.Send(report.sealed);
    report.problem = answer.ok() ? "" : net::DescribeProblem(answer);
    if (answer.ok()) return SpooledReport::kSent;
    if (answer.status == protocol::kPeriodClosed) return SpooledReport::kExpired;
    if (answer.status != protocol::kPeriodNotOpen) return SpooledReport::kRefused;
  } catch (const Error& error) {
    report.problem = error.what();
  }
  return SpooledReport::kWaiting;
}

void Courier::Deliver(SpooledReport& report) {
  report.state = Attempt(report);
  const bool is_waiting = report.state == SpooledReport::kWaiting;
  report.time_ns = is_waiting ? DrawRetryTime(report) : clock_->NowNs();
  if (!is_waiting) report.sealed.clear();
  spool_->Update(report);

  const std::string subject =
      fmt::format("the report of {} for period {}", report.gpu_uuid, report.period);
  if (report.state == SpooledReport::kSent) {
    log_.Info("sent " + subject);
  } else if (!is_waiting) {
    log_.Warn(fmt::format("lost {} ({}): {}", subject, report.state,
                          report.problem.empty() ? "its period has closed" : report.problem));
  } else if (report.attempts == 1) {
    log_.Warn(fmt::format("could not send {} yet: {}", subject, report.problem));
  }
}

}  // namespace penrose::agent
