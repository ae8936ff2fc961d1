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

}  // namespace

Refusal CannotStore() {
  return {protocol::kUnavailable, "the aggregator cannot store reports; its log has the cause"};
}

Aggregator::Aggregator(const protocol::Task& task, Periods& periods, TokenKeySource token_keys,
                       net::Metrics& metrics, Log log)
    : task_(&task),
      periods_(&periods),
      token_keys_(std::move(token_keys)),
      metrics_(&metrics),
      log_(std::move(log)),
      batcher_(kMaxBatch, std::bind_front(&Aggregator::Commit, this)) {}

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
    task_->scheme().Accept(report.profile, report.id);
    if (task_->parameters().has_ladder())
      task_->application_scheme().Accept(report.application_part, report.id);
    return report;
  } catch (const Error& error) {
    throw Refusal(status, error.what());
  }
}

protocol::TokenKey Aggregator::TokenKeyOf(Period period) {
  if (!task_->parameters().needs_tokens)
    throw Refusal(protocol::kMalformed, "the task's admission is open");
  if (period < 0 || period != periods_->LastSeenOpen()) {
    ClockReading now;
    try {
      now = periods_->Now();
    } catch (const Error&) {
      throw CannotStore();
    }
    if (period != now.open) throw RefusePeriod(period, now);
  }
  try {
    return token_keys_(period);
  } catch (const Error&) {
    throw Refusal(protocol::kUnavailable,
                  "the aggregator cannot get the period's token key from the issuer");
  }
}

protocol::TokenNonce Aggregator::CheckToken(const protocol::Report& report) {
  if (!task_->parameters().needs_tokens) return {};
  const protocol::TokenKey key = TokenKeyOf(report.period);
  return protocol::RefuseWith(protocol::kNotAdmitted, [&] {
    if (report.token.empty()) Fail("the report has no token, and the task needs one");
    const protocol::Token token = protocol::Token::Decode(report.token);
    key.Check(token);
    return token.nonce;
  });
}

void Aggregator::Accept(ByteView message, Acknowledge acknowledge) {
  CheckedReport arrival;
  try {
    arrival.report = Parse(message);
    arrival.nonce = CheckToken(arrival.report);
  } catch (const Refusal& refusal) {
    Answer(acknowledge, refusal);
    return;
  }
  batcher_.Add({std::move(arrival), std::move(acknowledge)});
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
    if (failed_at_ns_.exchange(MonotonicNs()) == 0)
      log_.Warn(fmt::format("cannot store reports: {}", error.what()));
    for (const Waiting& waiting : batch) Answer(waiting.acknowledge, CannotStore());
    return;
  }
  metrics_->Observe(kCommitMetric, {}, MonotonicNs() - start_ns);
  if (std::ranges::count(verdicts, Verdict::kCounted) > 0 && failed_at_ns_.exchange(0) != 0)
    log_.Info("storing reports again");
  for (size_t i = 0; i < batch.size(); ++i) {
    Answer(batch[i].acknowledge, RefusalFor(verdicts[i], arrivals[i]->report.period, now),
           verdicts[i] == Verdict::kRepeated);
  }
}

bool Aggregator::IsFailing() const {
  const int64_t failed_at_ns = failed_at_ns_;
  return failed_at_ns != 0 && MonotonicNs() - failed_at_ns < kUnreadyAfterFailureNs;
}

}  // namespace penrose::aggregator
