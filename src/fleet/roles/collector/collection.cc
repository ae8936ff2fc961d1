#include "fleet/roles/collector/collection.h"

#include "common/base/text.h"

// NOLINTBEGIN(misc-no-recursion): a collection calls its predecessor's, as far as the settings
// lead.
namespace penrose::collector {
namespace {

// For the aggregator's grace time, and for its clock.
constexpr int64_t kReleaseMarginSeconds = 120;

}  // namespace

Collection::Collection(const Options& options, const Clock& clock, Log log)
    : options_(&options),
      clock_(&clock),
      log_(std::move(log)),
      key_(LoadPrivateKey(options)),
      store_(options.database, options.task.id()),
      client_(options, store_) {
  if (const auto& before = options.predecessor)
    predecessor_ = std::make_unique<Collection>(before->options, clock, before->LogOf("collector"));
}

std::vector<protocol::Period> Collection::Poll() {
  if (options_->result_days) {
    const UnixSeconds oldest = clock_->Now() - (*options_->result_days * protocol::kDaySeconds);
    if (const int64_t sums = store_.EraseResultsBefore(options_->task.OpenPeriod(oldest)); sums > 0)
      log_.Info(fmt::format("erased {}, whose retention has passed", Count(sums, "sum")));
  }
  client_.PublishCatalog();
  std::vector<protocol::Period> periods = client_.Collect(*key_, log_);
  if (predecessor_) About("the predecessor", std::function([&] { PollPredecessor(); }));
  return periods;
}

void Collection::PollPredecessor() {
  const protocol::Task& before = predecessor_->options_->task;
  const UnixSeconds now = clock_->Now();
  predecessor_->Poll();
  // Sums of other parameters cannot be pooled with this task's.
  if (std::string revision = predecessor_->store_.Revision();
      revision != inherited_revision_ && before.parameters() == options_->task.parameters()) {
    store_.InheritCatalog(predecessor_->store_, false);
    store_.InheritResults(predecessor_->store_);
    inherited_revision_ = std::move(revision);
  }
  const bool is_finished = predecessor_->IsFinishedAt(now, options_->predecessor->ends);
  if (is_finished && !is_predecessor_finished_) {
    log_.Info(
        fmt::format("task {} is finished: its last sum is collected, so every server can drop its "
                    "`predecessor`",
                    protocol::ShortId(before.id())));
  }
  is_predecessor_finished_ = is_finished;
}

bool Collection::IsFinishedAt(UnixSeconds now, UnixSeconds ends) {
  const protocol::Task& task = options_->task;
  protocol::Period last = task.OpenPeriod(ends);
  // Agents that could not follow go on reporting to it. A carried sum comes later than its reports.
  const auto is_of_one_period = [](const CohortResult& result) { return result.level == 0; };
  for (const protocol::Period period : store_.Periods()) {
    if (period > last && std::ranges::any_of(store_.ResultsOf(period), is_of_one_period))
      last = period;
  }
  // One more period shows whether they have stopped.
  last = std::max(task.parameters().has_ladder() ? protocol::kLadder.back().LastOf(last) : last,
                  last + 1);
  return now >= task.CloseOf(last) + kReleaseMarginSeconds &&
         is_predecessor_finished().value_or(true);
}

std::optional<bool> Collection::is_predecessor_finished() const {
  return predecessor_ ? std::optional(is_predecessor_finished_) : std::nullopt;
}

}  // namespace penrose::collector
// NOLINTEND(misc-no-recursion)
