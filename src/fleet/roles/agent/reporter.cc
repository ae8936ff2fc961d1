#include "fleet/roles/agent/reporter.h"

#include <thread>

#include "common/base/text.h"
#include "fleet/ohttp/encapsulation.h"
#include "fleet/protocol/gateway_request.h"
#include "fleet/protocol/refusal.h"
#include "fleet/protocol/report_share.h"
#include "fleet/roles/agent/state_folder.h"

namespace penrose::agent {
namespace {

constexpr int kAttempts = 4;
constexpr int64_t kMaxClockSkewSeconds = 60;
constexpr int64_t kLongestAskedWaitSeconds = 30;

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

}  // namespace

Reporter::Reporter(Options options, const Clock& clock, Random& random)
    : options_(std::move(options)),
      directory_expires_(options_.directory.expires),
      clock_(&clock),
      random_(&random),
      route_(options_.route, protocol::kMaxEncapsulatedBytes) {
  options_.requirements.Require(options_.task.parameters());
  if (options_.directory.issuer)
    issuer_.emplace(options_.task, *options_.directory.issuer, options_.issuer);
}

tokens::IssuerClient& Reporter::Issuer() {
  if (!issuer_) Fail("the task has no issuer");
  return *issuer_;
}

protocol::PendingToken Reporter::BeginToken(protocol::Period period) {
  return Issuer().KeyOf(period).Begin(*random_);
}

protocol::HeldToken Reporter::ObtainToken(protocol::Period period,
                                          const protocol::PendingToken& pending) {
  return {Issuer().Obtain(period, pending, options_.ReadEnrolmentKey()), pending.signing_key};
}

protocol::Report Reporter::Seal(const profile::Observation& observation, protocol::Period period,
                                const std::optional<protocol::HeldToken>& token,
                                protocol::Level reach) {
  const protocol::Task& task = options_.task;
  protocol::Report report{.scheme = task.parameters().scheme->id,
                          .task = task.id(),
                          .period = period,
                          .id = random_->DrawArray<sizeof(protocol::ReportId)>(),
                          .gpu = observation.gpu,
                          .fingerprint = observation.fingerprint,
                          .token = token ? token->token.Encode() : Bytes(),
                          .reach = reach};
  SealParts(task, profile::PartsOf(task.layout(), observation.profile), *random_, report);
  if (token) Sign(task, *token, report);
  return report;
}

template <typename Step>
auto Reporter::WithRetries(const Step& step) {
  for (int attempt = 1;; ++attempt) {
    try {
      return step();
    } catch (const net::Unreachable& error) {
      if (attempt == kAttempts) Fail("{} (tried {} times)", error.what(), kAttempts);
      std::this_thread::sleep_for(
          std::chrono::seconds(std::min(error.retry_after_seconds(), kLongestAskedWaitSeconds)));
    }
    std::this_thread::sleep_for(options_.retry_wait * (1 << (attempt - 1)) *
                                random_->DrawFraction());
  }
}

void Reporter::SubmitFor(const profile::Observation& observation, protocol::Period period,
                         protocol::Level reach) {
  std::optional<protocol::HeldToken> token;
  if (issuer_) {
    const protocol::PendingToken pending = WithRetries([&] { return BeginToken(period); });
    // First, so that no token is taken from the quota while the route is down.
    WithRetries([&] { RequireCommonKey(period, pending.token.key_id); });
    token = WithRetries([&] { return ObtainToken(period, pending); });
  }
  const Bytes report = Seal(observation, period, token, reach).Encode();
  int attempts = 0;
  try {
    WithRetries([&] {
      ++attempts;
      Send(report);
    });
  } catch (const protocol::Refusal& refusal) {
    // Submit() answers this refusal with a new report for the next period, which could count the
    // same work twice. A plain Error prevents that.
    if (attempts > 1 && refusal.status() == protocol::kPeriodClosed)
      Fail("{}; an earlier attempt got no answer, and may have been counted", refusal.what());
    throw;
  }
}

protocol::Period Reporter::Submit(const profile::Observation& observation, protocol::Level reach) {
  protocol::Period period = options_.task.OpenPeriod(clock_->Now());
  // Another period gets a new report, which cannot be linked to the refused one.
  for (int attempt = 1;; ++attempt) {
    try {
      SubmitFor(observation, period, reach);
      return period;
    } catch (const protocol::Refusal& refusal) {
      const protocol::Period instead =
          PeriodInstead(options_.task, period, refusal.status(), clock_->Now());
      if (instead == period || attempt == kAttempts) throw;
      period = instead;
    }
  }
}

// The issuer knows which owner asks, and could give one owner a key that marks its reports. So the
// key is compared with the aggregator's. The aggregator does not know who asks: if it confirmed a
// marking key, the other owners would notice.
void Reporter::RequireCommonKey(protocol::Period period, const crypto::Digest& key_id) {
  const std::scoped_lock lock(mutex_);
  if (key_id == common_key_) return;
  // After one mismatch the period stays refused, across restarts too. Each new question would give
  // a colluding issuer and aggregator another guess at who is asking.
  const Path& state = options_.state_folder;
  if (period == marked_period_ || StateFolder::IsLockedOutAt(state, options_.task.id(), period) ||
      AskGateway(protocol::TokenKeyRequest(period)) != AsText(key_id)) {
    marked_period_ = period;
    StateFolder(state).LockOut(options_.task.id(), period);
    throw protocol::Refusal(
        protocol::kNotAdmitted,
        fmt::format("the issuer gave this machine another token key for period {} than the "
                    "aggregator has; that could mark its reports, so none is sent",
                    period));
  }
  common_key_ = key_id;
}

void Reporter::Send(ByteView report) {
  if (issuer_) {
    const protocol::Report decoded = protocol::Report::Decode(report);
    RequireCommonKey(decoded.period, protocol::Token::Decode(decoded.token).key_id);
  }
  AskGateway(protocol::ReportRequest(report));
}

std::string Reporter::FetchDirectory() { return Exchange(protocol::DirectoryRequest()); }

std::string Reporter::AskGateway(const ohttp::BinaryRequest& request) {
  if (clock_->Now() >= directory_expires_) {
    Fail("the key directory expired at {}; the operator renews it with `penrose init --renew`",
         FormatUtc(directory_expires_));
  }
  return Exchange(request);
}

std::string Reporter::Exchange(const ohttp::BinaryRequest& request) {
  const ohttp::Exchange exchange =
      ohttp::Encapsulate(options_.directory.gateway, ohttp::Encode(request));
  const net::Response outer =
      route_.Send({.method = "POST",
                   .path = std::string(options_.route.tor_proxy ? protocol::kGatewayPath
                                                                : protocol::kRelayPath),
                   .content_type = std::string(ohttp::kRequestMediaType),
                   .body = std::string(AsText(exchange.request))});
  if (!outer.ok()) {
    const std::string problem =
        fmt::format("{} did not reach the gateway: {}", route_.url(), net::DescribeProblem(outer));
    // A proxy's limit on the rate is a 429.
    if (outer.status >= 500 || outer.status == 429)
      throw net::Unreachable(problem, outer.retry_after_seconds);
    if (!Contains(outer.body, ohttp::kKeyProblemType)) throw Error(problem);
    Fail("{}; if the fleet has retired this task, get its new task.json and directory.json",
         problem);
  }
  ohttp::BinaryResponse inner =
      ohttp::DecodeResponse(exchange.response_key.Open(AsBytes(outer.body)));
  net::Response answer{.status = inner.status, .body = std::move(inner.content)};
  if (answer.ok()) return std::move(answer.body);
  if (answer.status == protocol::kUnavailable) {
    throw net::Unreachable(
        net::DescribeProblem(answer),
        ParseInteger(ohttp::FieldValue(inner.fields, "retry-after")).value_or(0));
  }
  throw protocol::Refusal(static_cast<protocol::Status>(answer.status),
                          "the aggregator refused the report: " + net::DescribeProblem(answer));
}

}  // namespace penrose::agent
