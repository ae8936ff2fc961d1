#include "tee/issuing.h"

#include "common/base/mix.h"

namespace penrose::tee {
namespace {

// Usual times without confidential mode: of a launch call; from its end to the start on an idle
// device; and the least of a call that reaches the driver.
constexpr int64_t kUsualLaunchNs = 4000;
constexpr int64_t kStartLatencyNs = 10'000;
constexpr int64_t kLeastDriverCallNs = 3000;
// A launch that takes longer than this is waiting for the device.
constexpr int64_t kSlowestLaunchNs = 50'000;
// A longer run of calls is a framework's, and mostly harmless.
constexpr int64_t kMostCallsCounted = 32;
// A launch, a synchronisation and a check for errors.
constexpr int64_t kLongestPlainIdStep = 3;
// Ids that move further than this do not count calls.
constexpr int64_t kLongestIdStep = 1 << 16;
// A graph's kernels are known as such unless more launches than this come between two of them.
constexpr size_t kLaunchesRemembered = 1 << 14;

}  // namespace

// Each process counts its own calls.
std::optional<int64_t> IssueOrder::IdStep(const RecordedOperation& before,
                                          const RecordedOperation& operation) const {
  if (before.correlation == timeline::kNoCorrelation ||
      operation.correlation == timeline::kNoCorrelation ||
      process_of_lane_[before.stream] != process_of_lane_[operation.stream])
    return std::nullopt;
  return trace::Between(before.correlation, operation.correlation);
}

IssueOrder::Position IssueOrder::Next(const RecordedOperation& operation) {
  Position position;
  if (last_) position.id_step = IdStep(*last_, operation);
  last_ = operation;
  const auto [entry, is_first] = last_in_stream_.try_emplace(operation.stream, operation);
  if (is_first) return position;
  const RecordedOperation before = std::exchange(entry->second, operation);
  const std::optional<int64_t> step = IdStep(before, operation);
  // Older GPUs take longer, but with no call between them the host cannot have waited for a long
  // kernel.
  const int64_t leeway =
      before.is_kernel() && step == 1 ? std::min(before.duration_ns() / 4, kStartLatencyNs) : 0;
  position.is_queued = operation.start_ns - before.end_ns <= std::max(leeway, kQueuedGapNs);
  position.has_own_launch = step != 0 && operation.work != Work::kMigration;
  return position;
}

void IssueSurvey::Add(const RecordedOperation& operation,
                      const std::optional<timeline::Launch>& launch) {
  if (launch) launching_threads_.insert(launch->lane);
  const IssueOrder::Position position = order_.Next(operation);
  const int64_t step = std::clamp<int64_t>(position.id_step.value_or(1), 1, kLongestIdStep);
  ++operations_;
  if (position.is_queued) ++queued_steps_[step];
  if (step > kLongestPlainIdStep) ++long_steps_;
}

// Calls before queued work cannot have waited for the device, so this is their 90th percentile.
// Where most operations follow many calls, ids say nothing.
int64_t IssueSurvey::HarmlessIdStep() const {
  if (2 * long_steps_ > operations_) return INT64_MAX;
  int64_t all = 0;
  for (const auto& [step, count] : queued_steps_) all += count;
  int64_t below = 0;
  for (const auto& [step, count] : queued_steps_) {
    below += count;
    if (below > all * 9 / 10 && step < kLongestIdStep) return step;
  }
  return INT64_MAX;
}

IssueDescriber::IssueDescriber(const IssueSurvey& survey, const BlockingCalls& blocking,
                               std::span<const uint32_t> process_of_lane)
    : launching_threads_(&survey.launching_threads()),
      harmless_id_step_(survey.HarmlessIdStep()),
      next_blocking_(blocking.begin()),
      order_(process_of_lane) {}

std::optional<Operation> IssueDescriber::Add(const RecordedOperation& recorded,
                                             const std::optional<timeline::Launch>& launch) {
  const IssueOrder::Position position = order_.Next(recorded);
  if (!account_) account_.emplace(recorded.start_ns);
  Operation operation{recorded,
                      account_->Add(timeline::kCompute, recorded.start_ns, recorded.end_ns),
                      {.has_own_launch = position.has_own_launch, .is_queued = position.is_queued}};
  Infer(operation, position.id_step);
  if (launch) Read(operation, *launch);
  // In confidential mode the host waits for each copy to or from it.
  if (last_ && last_->is_host_copy()) ++operation.issue.calls;
  has_last_a_launch_ = launch.has_value();
  return std::exchange(last_, operation);
}

// Where the device ran dry, the host is taken to have waited for it; else to have run ahead.
void IssueDescriber::Infer(Operation& operation, std::optional<int64_t> id_step) {
  Issue& issue = operation.issue;
  issue.ready_ns = operation.start_ns;
  issue.released_ns = operation.end_ns;
  if (operation.gap_ns > kQueuedGapNs && !issue.is_queued && issue.has_own_launch) {
    issue.waited_ns = kMostSpanNs;
    issue.resumed_ns = operation.start_ns - operation.gap_ns;
    const int64_t unseen = std::max(id_step.value_or(0), harmless_id_step_) - harmless_id_step_;
    issue.calls = static_cast<int32_t>(
        std::min({unseen, operation.gap_ns / kLeastDriverCallNs, kMostCallsCounted}));
  } else if (last_) {
    issue.ready_ns =
        std::min(operation.start_ns, last_ready_ns_ + (issue.has_own_launch ? kUsualLaunchNs : 0));
  }
  if (last_ && !has_last_a_launch_)
    last_->issue.released_ns = std::min(last_->end_ns, issue.ready_ns);
  last_ready_ns_ = issue.ready_ns;
}

void IssueDescriber::Read(Operation& operation, const timeline::Launch& launch) {
  Issue& issue = operation.issue;
  issue.has_own_launch = IsFirstOf(launch, operation.correlation);
  issue.ready_ns = std::min(operation.start_ns, launch.end_ns + kStartLatencyNs);
  issue.released_ns = launch.end_ns;
  issue.call_ns = launch.end_ns - launch.start_ns;
  issue.calls = 0;
  issue.resumed_ns = std::min(launch.end_ns, operation.start_ns);
  issue.waited_ns =
      issue.has_own_launch
          ? std::max<int64_t>(issue.resumed_ns - launch.start_ns - kSlowestLaunchNs, 0)
          : 0;

  const bool was_launch_slow = issue.waited_ns > 0;
  for (; !next_blocking_.at_end() && next_blocking_->end_ns <= launch.start_ns; ++next_blocking_) {
    const BlockingCall& call = *next_blocking_;
    if (!launching_threads_->contains(call.thread)) continue;
    ++issue.calls;
    issue.waited_ns = std::min(issue.waited_ns + call.end_ns - call.start_ns + 1, kMostSpanNs);
    if (!was_launch_slow) issue.resumed_ns = call.end_ns;
  }
}

bool IssueDescriber::IsFirstOf(const timeline::Launch& launch, int64_t correlation) {
  if (recent_launches_.size() == kLaunchesRemembered) {
    older_launches_.swap(recent_launches_);
    recent_launches_.clear();
  }
  const uint64_t hash = Mix(Mix(Mix(launch.start_ns) ^ correlation) ^ launch.lane);
  return recent_launches_.insert(hash).second && !older_launches_.contains(hash);
}

}  // namespace penrose::tee
