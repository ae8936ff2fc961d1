#include "fleet/roles/collector/collection.h"

#include "common/base/text.h"

namespace penrose::collector {
namespace {

// For the aggregator's grace time, and for its clock.
constexpr int64_t kReleaseMarginSeconds = 120;

}  // namespace

TaskCollection::TaskCollection(const Options& options, std::optional<serving::Handover> handover,
                               Log log, const Clock& clock)
    : options_(&options),
      handover_(std::move(handover)),
      clock_(&clock),
      log_(std::move(log)),
      key_(LoadPrivateKey(options)),
      store_(options.database, options.task.id()),
      client_(options, store_) {}

std::vector<protocol::Period> TaskCollection::Poll(TaskCollection* predecessor) {
  const UnixSeconds now = clock_->Now();
  if (predecessor != nullptr) InheritFrom(*predecessor);
  if (options_->result_days) {
    const UnixSeconds oldest = now - (*options_->result_days * protocol::kDaySeconds);
    if (const int64_t sums = store_.EraseResultsBefore(options_->task.OpenPeriod(oldest)); sums > 0)
      log_.Info(fmt::format("erased {}, whose retention has passed", Count(sums, "sum")));
  }
  client_.PublishCatalog();
  std::vector<protocol::Period> periods = client_.Collect(*key_, log_);

  const bool was_finished = is_finished_;
  is_finished_ = handover_ && HasLastSumAt(now, handover_->time) &&
                 (predecessor == nullptr || predecessor->is_finished_);
  if (handover_ && is_finished_ && !was_finished) {
    log_.Info(
        fmt::format("task {} is finished: its last sum is collected. Remove `predecessor` from {}, "
                    "and then from the other servers' settings for that same successor",
                    protocol::ShortId(options_->task.id()), handover_->settings.string()));
  }
  return periods;
}

std::optional<UnixSeconds> TaskCollection::CollectedUntil() {
  const std::optional<protocol::Period> last = store_.LastPeriod();
  return last ? std::optional(task().CloseOf(*last)) : std::nullopt;
}

void TaskCollection::InheritFrom(TaskCollection& predecessor) {
  // Sums of other parameters cannot be pooled with this task's.
  if (predecessor.options_->task.parameters() != options_->task.parameters()) return;
  std::string revision = predecessor.store_.Revision();
  if (revision == inherited_revision_) return;
  store_.InheritCatalog(predecessor.store_, false);
  store_.InheritResults(predecessor.store_);
  inherited_revision_ = std::move(revision);
}

bool TaskCollection::HasLastSumAt(UnixSeconds now, UnixSeconds handed_over) {
  const protocol::Task& task = options_->task;
  protocol::Period last = task.OpenPeriod(handed_over);
  // Agents that could not follow go on reporting to it. A carried sum comes later than its reports.
  const auto is_of_one_period = [](const CohortResult& result) { return result.level == 0; };
  for (const protocol::Period period : store_.Periods()) {
    if (period > last && std::ranges::any_of(store_.ResultsOf(period), is_of_one_period))
      last = period;
  }
  // One more period shows whether they have stopped.
  last = std::max(task.parameters().has_ladder() ? protocol::kLadder.back().LastOf(last) : last,
                  last + 1);
  return now >= task.CloseOf(last) + kReleaseMarginSeconds;
}

std::vector<protocol::Period> Collection::Poll() {
  std::vector<protocol::Period> periods;
  TaskCollection* previous = nullptr;
  tasks_.ForEach(
      [&](TaskCollection& task) { periods = task.Poll(std::exchange(previous, &task)); });
  return periods;
}

TaskCollection& Collection::LastCollected() {
  return *std::ranges::max_element(tasks_.all(), {}, &TaskCollection::CollectedUntil);
}

std::optional<bool> Collection::IsPredecessorFinished() {
  const auto predecessor = std::next(tasks_.all().begin());
  if (predecessor == tasks_.all().end()) return std::nullopt;
  return predecessor->is_finished();
}

}  // namespace penrose::collector
