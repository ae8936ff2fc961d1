#include "agent/reporter.h"

#include <thread>

#include "ohttp/binary_http.h"
#include "ohttp/encapsulation.h"
#include "protocol/routes.h"

namespace penrose::agent {
namespace {

constexpr int kAttempts = 4;
constexpr int64_t kMaxClockSkewSeconds = 60;

// The period to try after a refusal that a period's end or a small clock skew explains; else the
// refused one.
protocol::Period PeriodInstead(const protocol::Task& task, protocol::Period refused, int status,
                               UnixSeconds now) {
  if (status == protocol::kPeriodClosed && task.OpenPeriod(now + kMaxClockSkewSeconds) > refused) {
    return std::max(refused + 1, task.OpenPeriod(now));
  }
  if (status == protocol::kPeriodNotOpen && task.OpenPeriod(now - kMaxClockSkewSeconds) < refused)
    return refused - 1;
  return refused;
}

// Nothing here varies between agents, so the gateway has nothing to tell them apart by.
Bytes InnerRequest(ByteView report) {
  return ohttp::Encode(
      ohttp::BinaryRequest{.method = "POST",
                           .scheme = "https",
                           .authority = "aggregator",
                           .path = std::string(protocol::kReportsPath),
                           .fields = {{"content-type", std::string(protocol::kReportMediaType)}},
                           .content = std::string(AsText(report))});
}

}  // namespace

Reporter::Reporter(Options options, const Clock& clock, Random& random)
    : options_(std::move(options)),
      clock_(&clock),
      random_(&random),
      encryptor_(options_.task.key()),
      relay_(options_.relay, protocol::kMaxEncapsulatedBytes) {}

protocol::Report Reporter::Seal(const profile::Observation& observation, protocol::Period period) {
  if (observation.profile.size() != options_.task.layout().slots())
    Fail("the profile is not in the task's layout");
  return {.task = options_.task.id(),
          .period = period,
          .id = random_->DrawArray<sizeof(protocol::ReportId)>(),
          .gpu = observation.gpu,
          .fingerprint = observation.fingerprint,
          .profile = encryptor_.Encrypt(observation.profile, *random_)};
}

protocol::Period Reporter::Submit(const profile::Observation& observation) {
  const protocol::Task& task = options_.task;
  protocol::Period period = task.OpenPeriod(clock_->Now());
  // Another period gets a new report, which cannot be linked to the refused one.
  for (int attempt = 1;; ++attempt) {
    const net::Response answer = SendWithRetries(Seal(observation, period).Encode());
    if (answer.ok()) return period;
    const protocol::Period instead = PeriodInstead(task, period, answer.status, clock_->Now());
    if (instead == period || attempt == kAttempts) {
      Fail("the aggregator refused the report: {}", net::DescribeProblem(answer));
    }
    period = instead;
  }
}

net::Response Reporter::SendWithRetries(ByteView report) {
  for (int attempt = 1;; ++attempt) {
    try {
      return Send(report);
    } catch (const net::Unreachable& error) {
      if (attempt == kAttempts) Fail("{} (tried {} times)", error.what(), kAttempts);
    }
    std::this_thread::sleep_for(options_.retry_wait * (1 << (attempt - 1)) *
                                random_->DrawFraction());
  }
}

net::Response Reporter::Send(ByteView report) {
  if (clock_->Now() >= options_.directory.expires) {
    Fail("the key directory expired at {}; the operator renews it with `penrose init --renew`",
         FormatUtc(options_.directory.expires));
  }
  const ohttp::Exchange exchange =
      ohttp::Encapsulate(options_.directory.gateway, InnerRequest(report));
  const net::Response outer = relay_.Send({.method = "POST",
                                           .path = std::string(protocol::kRelayPath),
                                           .content_type = std::string(ohttp::kRequestMediaType),
                                           .body = std::string(AsText(exchange.request))});
  if (!outer.ok()) {
    const std::string problem =
        fmt::format("{} did not deliver the report: {}", relay_.url(), net::DescribeProblem(outer));
    if (outer.status >= 500) throw net::Unreachable(problem);
    throw Error(problem);
  }
  ohttp::BinaryResponse inner =
      ohttp::DecodeResponse(exchange.response_key.Open(AsBytes(outer.body)));
  net::Response answer{.status = inner.status, .body = std::move(inner.content)};
  if (answer.status == protocol::kUnavailable) throw net::Unreachable(net::DescribeProblem(answer));
  return answer;
}

}  // namespace penrose::agent
