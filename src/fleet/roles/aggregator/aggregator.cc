#include "fleet/roles/aggregator/aggregator.h"

#include "common/base/text.h"

namespace penrose::aggregator {
namespace {

using protocol::Period;
using protocol::Refusal;

constexpr size_t kMaxBatch = 128;
// A load balancer sends nothing to a server that is not ready, so no later batch could clear the
// failure. It expires instead.
constexpr int64_t kUnreadyAfterFailureNs = 10 * kSecondNs;

constexpr net::Metric kReportsMetric = {
    "penrose_reports_total", "Reports by outcome: counted, repeated, or the refusal's status."};
constexpr net::Metric kCommitMetric = {"penrose_commit_seconds",
                                       "The time to store one batch of reports."};

Refusal RefusePeriod(Period period, const ClockReading& now) {
  const bool is_early = period > now.open;
  return {is_early ? protocol::kPeriodNotOpen : protocol::kPeriodClosed,
          fmt::format("period {} is {}; the aggregator's clock reads {}", period,
                      is_early ? "not open yet" : "closed", FormatUtc(now.time))};
}

std::optional<Refusal> RefusalAfter(const protocol::Outcome& outcome, const CheckedReport& report) {
  if (outcome.status != protocol::kAccepted) return Refusal(outcome.status, outcome.refusal);
  if (outcome.messages.fleet == report.parts.fleet.expected_message &&
      outcome.messages.application == report.parts.application.expected_message)
    return std::nullopt;
  return Refusal(protocol::kUnprocessable, "the report's shares do not belong together");
}

Refusal CannotVerify() {
  return {protocol::kUnavailable, "the aggregator cannot use the helper; its log has the cause"};
}

bool IsRecent(int64_t failed_at_ns) {
  return failed_at_ns != 0 && MonotonicNs() - failed_at_ns < kUnreadyAfterFailureNs;
}

}  // namespace

Refusal CannotStore() {
  return {protocol::kUnavailable, "the aggregator cannot store reports; its log has the cause"};
}

Aggregator::Aggregator(const protocol::Task& task, Periods& periods, TokenKeySource token_keys,
                       net::Metrics& metrics, Log log, HelperClient* helper)
    : task_(&task),
      periods_(&periods),
      helper_(helper),
      token_keys_(std::move(token_keys)),
      metrics_(&metrics),
      log_(std::move(log)),
      to_commit_(kMaxBatch, std::bind_front(&Aggregator::Commit, this)),
      to_verify_(kMaxBatch, std::bind_front(&Aggregator::Verify, this)) {
  // So that an alert can tell that none has come.
  metrics_->Add(kReportsMetric, {{"outcome", "counted"}}, 0);
}

protocol::Report Aggregator::Parse(ByteView message) const {
  protocol::Status status = protocol::kMalformed;
  try {
    protocol::Report report = protocol::Report::Decode(message);
    if (report.scheme != task_->parameters().scheme->id)
      Fail("the report uses the unknown encryption scheme {}", report.scheme);
    if (report.task != task_->id()) status = protocol::kOtherTask;
    task_->RequireId(report.task, "the report");
    if (!report.token.empty() && !task_->parameters().needs_tokens)
      Fail("the report has a token, but the task's admission is open");
    if (report.gpu == profile::GpuModel::Any()) Fail("the report names no single GPU model");
    if (report.application_part.empty() == task_->parameters().has_ladder())
      Fail("the report is not of version {}, as its task is", task_->parameters().version());
    if (report.helper_share.empty() == task_->parameters().has_helper())
      Fail("the report is not in the form of its task's scheme");
    return report;
  } catch (const Error& error) {
    throw Refusal(status, error.what());
  }
}

void Aggregator::RequireOpen(Period period) {
  if (period >= 0 && period == periods_->LastSeenOpen()) return;
  ClockReading now;
  try {
    now = periods_->Now();
  } catch (const Error&) {
    throw CannotStore();
  }
  if (period != now.open) throw RefusePeriod(period, now);
}

protocol::TokenKey Aggregator::TokenKeyOf(Period period) {
  if (!task_->parameters().needs_tokens)
    throw Refusal(protocol::kMalformed, "the task's admission is open");
  RequireOpen(period);
  try {
    return token_keys_(period);
  } catch (const Error&) {
    throw Refusal(protocol::kUnavailable,
                  "the aggregator cannot get the period's token key from the issuer");
  }
}

void Aggregator::CheckToken(Waiting& waiting) {
  const protocol::Report& report = waiting.arrival.report;
  const protocol::TokenKey key = TokenKeyOf(report.period);
  protocol::RefuseWith(protocol::kNotAdmitted, [&] {
    if (report.token.empty()) Fail("the report has no token, and the task needs one");
    const protocol::Token token = protocol::Token::Decode(report.token);
    key.Check(token);
    if (helper_ != nullptr) waiting.share.RequireSignature(*task_);
    waiting.arrival.nonce = token.nonce;
  });
}

void Aggregator::Check(ByteView message, Waiting& waiting) {
  const protocol::Report& report = waiting.arrival.report = Parse(message);
  if (helper_ != nullptr) {
    RequireOpen(report.period);
    waiting.share = protocol::ReportShare::Of(report);
  }
  if (task_->parameters().needs_tokens) CheckToken(waiting);
  const ByteView verify_key = helper_ != nullptr ? helper_->verify_key() : ByteView();
  protocol::RefuseWith(protocol::kMalformed, [&] {
    for (const protocol::Part part : task_->parameters().parts())
      waiting.arrival.parts[part] = task_->scheme(part).Accept(report[part], report.id, verify_key);
  });
}

void Aggregator::Accept(ByteView message, Acknowledge acknowledge) {
  Waiting waiting{.acknowledge = std::move(acknowledge)};
  try {
    Check(message, waiting);
  } catch (const Refusal& refusal) {
    Answer(waiting.acknowledge, refusal);
    return;
  }
  (helper_ != nullptr ? to_verify_ : to_commit_).Add(std::move(waiting));
}

// The helper has stored a report before it is counted here, so no sum has one that the helper
// lacks.
void Aggregator::Verify(std::vector<Waiting>& batch) {
  std::vector<protocol::Verification> verifications;
  for (Waiting& waiting : batch) {
    auto& [fleet, application] = waiting.arrival.parts;
    verifications.push_back(
        {std::move(waiting.share),
         {std::move(fleet.verifier_share), std::move(application.verifier_share)}});
  }
  std::vector<protocol::Outcome> outcomes;
  try {
    outcomes = helper_->Verify(verifications);
  } catch (const std::exception& error) {
    if (helper_failed_at_ns_.exchange(MonotonicNs()) == 0)
      log_.Warn(fmt::format("cannot verify reports: {}", error.what()));
    for (const Waiting& waiting : batch) Answer(waiting.acknowledge, CannotVerify());
    return;
  }
  if (helper_failed_at_ns_.exchange(0) != 0) log_.Info("verifying reports again");
  for (size_t i = 0; i < batch.size(); ++i) {
    if (std::optional<Refusal> refusal = RefusalAfter(outcomes[i], batch[i].arrival)) {
      Answer(batch[i].acknowledge, std::move(refusal));
    } else {
      to_commit_.Add(std::move(batch[i]));
    }
  }
}

std::optional<Refusal> Aggregator::RefusalFor(Verdict verdict, Period period,
                                              const ClockReading& now) const {
  if (verdict == Verdict::kNotOpen) return RefusePeriod(period, now);
  if (verdict == Verdict::kTokenSpent)
    return Refusal(protocol::kTokenSpent, "the token has been spent on another report");
  if (verdict != Verdict::kPeriodFull) return std::nullopt;
  return Refusal(protocol::kPeriodFull,
                 fmt::format("the period has reached the task's limit of {}",
                             Count(task_->parameters().max_reports, "report")));
}

void Aggregator::Answer(const Acknowledge& acknowledge, std::optional<Refusal> refusal,
                        bool is_repeated) {
  const char* const accepted = is_repeated ? "repeated" : "counted";
  metrics_->Add(kReportsMetric,
                {{"outcome", refusal ? std::to_string(refusal->status()) : accepted}});
  acknowledge(std::move(refusal));
}

// Only changes are logged: a line for each batch would record when reports came.
void Aggregator::Commit(std::vector<Waiting>& batch) {
  std::vector<const CheckedReport*> arrivals;
  for (const Waiting& waiting : batch) arrivals.push_back(&waiting.arrival);
  const int64_t start_ns = MonotonicNs();
  ClockReading now;
  std::vector<Verdict> verdicts;
  try {
    verdicts = periods_->Add(arrivals, now);
  } catch (const std::exception& error) {
    if (commit_failed_at_ns_.exchange(MonotonicNs()) == 0)
      log_.Warn(fmt::format("cannot store reports: {}", error.what()));
    for (const Waiting& waiting : batch) Answer(waiting.acknowledge, CannotStore());
    return;
  }
  metrics_->Observe(kCommitMetric, {}, MonotonicNs() - start_ns);
  if (std::ranges::count(verdicts, Verdict::kCounted) > 0 && commit_failed_at_ns_.exchange(0) != 0)
    log_.Info("storing reports again");
  for (size_t i = 0; i < batch.size(); ++i) {
    Answer(batch[i].acknowledge, RefusalFor(verdicts[i], arrivals[i]->report.period, now),
           verdicts[i] == Verdict::kRepeated);
  }
}

bool Aggregator::IsFailingToStore() const { return IsRecent(commit_failed_at_ns_); }

bool Aggregator::IsFailingToVerify() const { return IsRecent(helper_failed_at_ns_); }

}  // namespace penrose::aggregator
