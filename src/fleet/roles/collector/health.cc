#include "fleet/roles/collector/health.h"

namespace penrose::collector {
namespace {

constexpr net::Metric kOpenPeriodMetric = {"penrose_open_period",
                                           "The period that is open by the collector's clock."};
constexpr net::Metric kCollectedMetric = {"penrose_last_collected_period",
                                          "The last period whose release is stored."};
constexpr net::Metric kQuarantinedMetric = {
    "penrose_quarantined_sums", "Impossible sums in the periods that were collected last."};
constexpr net::Metric kPollMetric = {"penrose_last_poll_success",
                                     "1 if the last poll of the aggregator worked, and else 0."};
constexpr net::Metric kFinishedMetric = {
    "penrose_predecessor_finished",
    "During a rotation: 1 once the old task's last sum is collected, and else 0."};

}  // namespace

Health::Health(const Options& options, Collection& collection, const Clock& clock, const Log& log)
    : task_(&options.task),
      collection_(&collection),
      clock_(&clock),
      aggregator_("aggregator", options.aggregator, log) {}

net::Monitoring Health::ToMonitoring() {
  const auto refresh = [this] {
    metrics_.Set(kOpenPeriodMetric, static_cast<double>(task_.load()->OpenPeriod(clock_->Now())));
  };
  return {&metrics_, std::bind_front(&Health::WhyNotReady, this), refresh};
}

std::string Health::WhyNotReady() {
  return is_stuck_ ? "the collector cannot collect; its log has the cause" : aggregator_.Obstacle();
}

void Health::Poll() try {
  // Before it too, since what is stored must show even if no poll works.
  MeasureResults();
  collection_->Poll();
  MeasureResults();
  if (const std::optional<bool> is_finished = collection_->IsPredecessorFinished())
    metrics_.Set(kFinishedMetric, *is_finished ? 1 : 0);
  is_stuck_ = false;
  metrics_.Set(kPollMetric, 1);
} catch (const Error& error) {
  // The probe tells sooner than the next poll when the aggregator is back.
  is_stuck_ = dynamic_cast<const net::Unreachable*>(&error) == nullptr;
  metrics_.Set(kPollMetric, 0);
  throw;
}

void Health::MeasureResults() {
  TaskCollection& latest = collection_->LastCollected();
  const std::optional<UnixSeconds> until = latest.CollectedUntil();
  if (!until || until == measured_until_) return;
  Store& store = latest.store();
  const protocol::Period last = store.LastPeriod().value_or(0);
  const protocol::Period first =
      measured_until_ ? latest.task().OpenPeriod(*measured_until_) : last;
  int64_t quarantined = 0;
  for (const protocol::Period period : store.Periods()) {
    if (period < first || period > last) continue;
    quarantined += std::ranges::count_if(store.ResultsOf(period), [](const CohortResult& result) {
      return !result.quarantine.empty();
    });
  }
  metrics_.Set(kQuarantinedMetric, static_cast<double>(quarantined));
  metrics_.Set(kCollectedMetric, static_cast<double>(last));
  task_ = &latest.task();
  measured_until_ = until;
}

}  // namespace penrose::collector
