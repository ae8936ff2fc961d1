#include "fleet/roles/agent/report_sender.h"

#include <cmath>

#include "fleet/protocol/refusal.h"
#include "fleet/roles/agent/job_cap.h"
#include "fleet/roles/agent/send_time.h"

namespace penrose::agent {
namespace {

constexpr double kLongestPrefetchWaitNs = 3600.0 * kSecondNs;

}  // namespace

ReportSender::ReportSender(const Options& options, Spool& spool, const Path& token_file,
                           const Clock& clock, Random& random, Log log)
    : task_(options.task),
      policy_(options.policy),
      max_reports_per_job_(options.max_reports_per_job),
      may_carry_(task_.parameters().has_ladder() && options.requirements.allow_carrying),
      reporter_(options, clock, random),
      tokens_(token_file, task_, reporter_),
      spool_(&spool),
      clock_(&clock),
      random_(&random),
      log_(std::move(log)) {
  // The whole fleet switches tasks at one moment, and must not all ask the issuer then.
  if (options.predecessor) {
    const auto spread_ns = static_cast<double>(task_.parameters().period_seconds * kSecondNs) / 4;
    next_prefetch_ns_ =
        (options.switched_at * kSecondNs) + std::llround(spread_ns * random.DrawFraction());
  }
}

int64_t ReportSender::DrawTime(protocol::Period period) {
  return DrawSendTime(task_.parameters(), period, clock_->NowNs(), *random_);
}

void ReportSender::ScheduleDrafts(protocol::Period current) {
  std::map<protocol::Period, JobCap> caps;
  for (SpooledReport& report : spool_->InState(SpooledReport::kDraft)) {
    if (report.period >= current) continue;
    caps.try_emplace(report.period, max_reports_per_job_, task_.layout())
        .first->second.Apply(report.draft);
    report.state = SpooledReport::kWaiting;
    report.time_ns = DrawTime(report.period);
    spool_->Update(report);
  }
}

void ReportSender::RescheduleOverdue() {
  for (SpooledReport& report : spool_->InState(SpooledReport::kWaiting)) {
    if (report.time_ns > clock_->NowNs()) return;
    report.time_ns = DrawTime(report.period);
    spool_->Update(report);
  }
}

void ReportSender::PrefetchTokens(std::span<const live::Gpu> gpus) {
  const int64_t now = clock_->NowNs();
  const auto length = static_cast<double>(task_.parameters().period_seconds * kSecondNs);
  const protocol::Period current = task_.OpenPeriod(clock_->Now()) + 1;
  // A time beyond the next period means that the clock was set back, so it is not waited for.
  if (now < next_prefetch_ns_ && next_prefetch_ns_ < task_.StartOf(current + 2) * kSecondNs) return;
  next_prefetch_ns_ =
      now + std::llround(std::min(length / 20, kLongestPrefetchWaitNs) * random_->DrawFraction());
  tokens_.EraseBefore(current - 1);
  try {
    for (const protocol::Period period : {current, current + 1}) {
      for (const live::Gpu& gpu : gpus) tokens_.TokenFor(gpu.uuid, period);
    }
  } catch (const Error& error) {
    SetTokenProblem(fmt::format("cannot fetch tokens: {}", error.what()));
    throw;
  }
  SetTokenProblem("");
  next_prefetch_ns_ =
      (task_.StartOf(current + 1) * kSecondNs) + std::llround(length / 2 * random_->DrawFraction());
}

void ReportSender::SetTokenProblem(std::string problem) {
  const std::scoped_lock lock(mutex_);
  token_problem_ = std::move(problem);
}

std::string ReportSender::token_problem() const {
  const std::scoped_lock lock(mutex_);
  return token_problem_;
}

bool ReportSender::DeliverNext() {
  if (spool_->NextDueNs().value_or(INT64_MAX) > clock_->NowNs()) return false;
  Deliver(spool_->InState(SpooledReport::kWaiting).at(0));
  return true;
}

// The owner's lists may have changed since the report was drafted. True if that changed the draft.
bool ReportSender::ApplyPolicy(Draft& draft) const {
  profile::Fingerprint& fingerprint = draft.observation.fingerprint;
  if (fingerprint == profile::Fingerprint::Idle()) return false;
  if (!policy_.Allows(draft.identity)) {
    draft.Withdraw(task_.layout(), "denied");
    return true;
  }
  if (!policy_.IsPrivate(draft.identity) || fingerprint == profile::Fingerprint::Untraced() ||
      fingerprint == profile::Fingerprint())
    return false;
  fingerprint = {};
  return true;
}

void ReportSender::Seal(SpooledReport& report) {
  const std::optional<protocol::HeldToken> token = tokens_.TokenFor(report.gpu_uuid, report.period);
  if (may_carry_) report.reach = spool_->TakeReach(report, task_);
  report.sealed =
      reporter_.Seal(report.draft.observation, report.period, token, report.reach).Encode();
  spool_->Update(report);
}

// Returns the report's new state.
std::string_view ReportSender::Attempt(SpooledReport& report, int64_t& retry_after_seconds) {
  if (clock_->Now() >= task_.CloseOf(report.period)) return SpooledReport::kExpired;
  if (report.sealed.empty()) {
    ApplyPolicy(report.draft);
  } else if (Draft changed = report.draft;
             ApplyPolicy(changed) || (report.reach > 0 && !may_carry_)) {
    // It may have arrived. A second version would count twice, or with the same token tell the
    // aggregator what the owner now hides.
    report.problem = "the owner's settings changed after its first attempt, which may have arrived";
    return SpooledReport::kRefused;
  }
  ++report.attempts;
  try {
    tokens_.EraseBefore(report.period);
    if (report.sealed.empty()) Seal(report);
    spool_->Spend(report, task_.parameters());
    reporter_.Send(report.sealed);
    report.problem.clear();
    return SpooledReport::kSent;
  } catch (const protocol::Refusal& refusal) {
    report.problem = refusal.what();
    if (refusal.status() == protocol::kPeriodClosed) return SpooledReport::kExpired;
    // A report that is not sealed yet was refused by the issuer, whose answer may change, as when a
    // quota is raised. It keeps waiting.
    if (refusal.status() != protocol::kPeriodNotOpen && !report.sealed.empty())
      return SpooledReport::kRefused;
  } catch (const net::Unreachable& error) {
    report.problem = error.what();
    retry_after_seconds = error.retry_after_seconds();
  } catch (const Error& error) {
    report.problem = error.what();
  }
  return SpooledReport::kWaiting;
}

void ReportSender::Deliver(SpooledReport& report) {
  int64_t retry_after_seconds = 0;
  report.state = Attempt(report, retry_after_seconds);
  const bool is_waiting = report.state == SpooledReport::kWaiting;
  report.time_ns = clock_->NowNs();
  if (is_waiting) {
    report.time_ns = DrawRetryTime(task_.parameters(), report.period, report.attempts,
                                   retry_after_seconds, report.time_ns, *random_);
  } else {
    report.sealed.clear();
    report.draft.identity = {Excerpt(report.draft.identity.command, 200)};
  }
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
