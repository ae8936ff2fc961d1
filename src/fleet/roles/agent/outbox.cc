#include "fleet/roles/agent/outbox.h"

#include <cmath>
#include <condition_variable>

namespace penrose::agent {
namespace {

constexpr int64_t kLongestSendersSleepNs = 10 * kSecondNs;
// With an expired directory nothing can be sent, so a renewal is asked for this often.
constexpr int64_t kLongestWaitForRenewalSeconds = 600;

}  // namespace

void TryAndLog(const Log& log, std::string& last_problem, const std::function<void()>& work) {
  try {
    work();
    last_problem.clear();
  } catch (const std::runtime_error& error) {
    if (last_problem != error.what()) log.Warn(fmt::format("{}; will keep trying", error.what()));
    last_problem = error.what();
  }
}

Outbox::LastReports::LastReports(const Options& options, const StateFolder& state,
                                 const Clock& clock, Random& random, const Log& log)
    : spool(state.spool(), options.task.id()),
      sender(options, spool, state.tokens(), clock, random, log) {}

Outbox::Outbox(const Options& options, const StateFolder& state, Spool& spool, const Clock& clock,
               Random& random, const Log& log)
    : options_(&options),
      state_(&state),
      spool_(&spool),
      clock_(&clock),
      random_(&random),
      log_(log),
      sender_(options, spool, state.tokens(), clock, random, log),
      outlook_(OutlookOf(options)) {
  const Options* before = options.predecessor.get();
  // The owner may have raised the floor above the old task since.
  if (before != nullptr &&
      before->requirements.SettingsToAccept(before->task.parameters()).empty()) {
    last_reports_.emplace(*before, state, clock, random, log)
        .sender.ScheduleDrafts(before->task.OpenPeriod(options.switched_at) + 1);
  } else {
    sender_.EraseOtherTasksTokens();
  }
  RescheduleOverdue();
  PlanNextQuestion();
}

void Outbox::RescheduleOverdue() {
  if (last_reports_) last_reports_->sender.RescheduleOverdue();
  sender_.RescheduleOverdue();
}

void Outbox::Run(std::span<const live::Gpu> gpus, const std::stop_token& stop) {
  const int64_t longest_ns = std::min(kLongestSendersSleepNs, options_->reading_interval_ns / 2);
  std::mutex mutex;
  std::condition_variable_any never;
  std::string problem;
  std::string token_problem;
  std::string news_problem;
  bool was_paused = false;
  for (std::unique_lock lock(mutex); !stop.stop_requested();) {
    int64_t sleep_ns = longest_ns;
    if (state_->IsPaused()) {
      was_paused = true;
    } else {
      try {
        sender_.PrefetchTokens(gpus);
      } catch (const Error& error) {
        if (std::exchange(token_problem, error.what()) != error.what())
          log_.Warn(fmt::format("cannot fetch tokens ahead: {}; will keep trying", error.what()));
      }
      TryAndLog(log_, problem, [&] {
        if (was_paused) RescheduleOverdue();
        was_paused = false;
        sleep_ns = std::min(sleep_ns, SendDue(stop));
      });
      if (clock_->NowNs() >= next_question_ns_) {
        TryAndLog(log_, news_problem,
                  [&] { About("cannot fetch the key directory", [&] { Ask(); }); });
      }
    }
    // Reports that went on the beat of a loop would share its phase, and so show their machine.
    never.wait_for(lock, stop, std::chrono::nanoseconds(sleep_ns), [] { return false; });
  }
}

int64_t Outbox::SendDue(const std::stop_token& stop) {
  int64_t next_ns = INT64_MAX;
  const auto send = [&](ReportSender& sender, Spool& spool) {
    while (!stop.stop_requested() && !state_->IsPaused() && sender.DeliverNext()) {
    }
    const std::optional<int64_t> due_ns = spool.NextDueNs();
    next_ns = std::min(next_ns, due_ns.value_or(INT64_MAX));
    return due_ns.has_value();
  };
  if (last_reports_ && !send(last_reports_->sender, last_reports_->spool)) {
    last_reports_.reset();
    sender_.EraseOtherTasksTokens();
  }
  send(sender_, *spool_);
  return next_ns - clock_->NowNs();
}

void Outbox::Ask() {
  PlanNextQuestion();
  const Outlook outlook = AskForNews(*options_, sender_.reporter(), *clock_);
  const std::scoped_lock lock(mutex_);
  if (outlook.directory_expires != outlook_.directory_expires)
    log_.Info("the key directory now lasts until " + FormatUtc(outlook.directory_expires));
  if (const std::string text = OutlookToText(outlook); text != OutlookToText(outlook_))
    outlook.refusal.empty() ? log_.Info(text) : log_.Warn(text);
  outlook_ = outlook;
}

// At random times, so that the gateway cannot tell which questions are one agent's.
void Outbox::PlanNextQuestion() {
  const bool has_expired = clock_->Now() >= outlook_.directory_expires;
  const int64_t longest_ns =
      std::min(options_->task.parameters().period_seconds * kSecondNs / 2,
               (has_expired ? kLongestWaitForRenewalSeconds : protocol::kDaySeconds) * kSecondNs);
  next_question_ns_ =
      clock_->NowNs() + std::llround(static_cast<double>(longest_ns) * random_->DrawFraction());
}

std::vector<std::string> Outbox::Problems() const {
  const std::scoped_lock lock(mutex_);
  return {sender_.token_problem(), outlook_.refusal.empty() ? "" : OutlookToText(outlook_)};
}

std::optional<UnixSeconds> Outbox::switches_at() const {
  const std::scoped_lock lock(mutex_);
  return outlook_.switches_at;
}

}  // namespace penrose::agent
