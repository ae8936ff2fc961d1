#include "fleet/roles/collector/pool.h"

#include <cmath>
#include <numeric>

namespace penrose::collector {
namespace {

using profile::Availability;

// GPUs that were never active have no hours to weigh by, and would otherwise vanish.
constexpr double kLeastWeight = 1e-12;

}  // namespace

std::optional<Estimate> FindEstimate(std::span<const Estimate> estimates, std::string_view name) {
  const auto found = std::ranges::find(estimates, name, &Estimate::name);
  return found == estimates.end() ? std::nullopt : std::optional(*found);
}

std::span<const Estimate> Pool::Measured(const FigureGroup& group) const {
  if (group.estimates == &Pool::time_by_class && measured_by.at("time") == 0) return {};
  return this->*group.estimates;
}

std::optional<Estimate> ConfidentialShare(const Pool& pool, const profile::Layout& layout) {
  const profile::Histogram& mode = layout.Named("confidential_mode");
  if (pool.MeasuredBy(mode) == 0) return std::nullopt;
  return Estimate{"on", mode.In(pool.shares)[1], mode.In(pool.errors)[1]};
}

PoolBuilder::PoolBuilder(const protocol::TaskParameters& task, const privacy::Noise& noise)
    : task_(task), noise_(noise), pool_{.sums = profile::Profile(task.layout->slots())} {
  for (const profile::Histogram& histogram : task.layout->histograms()) {
    std::vector<profile::Figure> figures(histogram.size());
    for (size_t bin = 0; bin < figures.size(); ++bin) figures[bin].factors_by_bin = {{bin, 1}};
    for (const FigureGroup& group : kFigureGroups)
      std::ranges::move(group.figures_of(histogram), std::back_inserter(figures));
    estimators_.emplace_back(noise, histogram, std::move(figures));
  }
}

void PoolBuilder::Add(const CohortResult& result) {
  const profile::Layout& layout = *task_.layout;
  if (result.sums.size() != layout.slots() || result.reports < 1)
    Fail("a stored result of period {} is damaged", result.period);
  const auto reports = static_cast<double>(result.reports);
  const bool is_idle = result.cohort.application == protocol::kIdleApplication;
  const bool is_traced = protocol::IsTraced(result.cohort.application);
  // What is known to be zero is left out, and its noise with it.
  const double deviation = is_idle ? 0 : noise_.SigmaInReports();
  const profile::Histogram& activity = layout.Named("activity");
  const double active_gpus = is_idle ? 0 : activity.ToReports(activity.In(result.sums)[0]);
  const double hours = static_cast<double>(task_.period_seconds) / 3600;
  ++cohorts_;
  if (std::exchange(last_period_, result.period) != result.period) ++pool_.periods;
  pool_.reports += result.reports;
  pool_.gpu_hours += active_gpus * hours;
  pool_.gpu_hours_error = std::hypot(pool_.gpu_hours_error, privacy::kZ95 * deviation * hours);

  const double weight = std::max(std::max(active_gpus, deviation) / reports, kLeastWeight);
  for (size_t i = 0; i < estimators_.size(); ++i) {
    const profile::Histogram& histogram = layout.histograms()[i];
    if (!is_traced && histogram.needs_tracing()) continue;
    Contribution part{histogram.In(result.sums)};
    // Without noise, a histogram that few reports measured is not hidden by the others' zeros.
    const int64_t measured_by =
        std::accumulate(part.bins.begin(), part.bins.end(), int64_t{0}) / histogram.mass;
    if (!noise_.is_on() && measured_by < task_.min_cohort) {
      pool_.withheld[histogram.name] += measured_by;
      continue;
    }
    if (histogram.availability == Availability::kEveryReport ||
        histogram.availability == Availability::kEveryTrace)
      part.total = result.reports;
    if (!histogram.counts_gpus_equally) {
      part.weight = weight;
      part.weight_variance = std::pow(deviation / reports, 2);
    }
    estimators_[i].Add(part);
    for (size_t bin = 0; bin < part.bins.size(); ++bin)
      pool_.sums[histogram.offset + bin] += part.bins[bin];
  }
}

Pool PoolBuilder::Finish(std::string name, std::string gpu) const {
  Pool pool = pool_;
  pool.name = std::move(name);
  pool.gpu = std::move(gpu);
  pool.gpu_hours = std::max(pool.gpu_hours, 0.0);
  pool.reports_error = privacy::kZ95 * static_cast<double>(noise_.count_sigma) *
                       std::sqrt(static_cast<double>(cohorts_));
  for (size_t i = 0; i < estimators_.size(); ++i) {
    const profile::Histogram& histogram = task_.layout->histograms()[i];
    const ShareEstimator& estimator = estimators_[i];
    pool.measured_by[histogram.name] = std::min(estimator.MeasuredBy(), pool.reports);
    size_t next = 0;
    for (; next < histogram.size(); ++next)
      std::tie(pool.shares.emplace_back(), pool.errors.emplace_back()) = estimator.Share(next);
    for (const FigureGroup& group : kFigureGroups) {
      for (const profile::Figure& figure : group.figures_of(histogram)) {
        const auto [share, error] = estimator.Share(next++);
        if (estimator.MeasuredBy() > 0 || group.estimates == &Pool::time_by_class)
          (pool.*group.estimates).push_back({figure.name, share, error});
      }
    }
  }
  return pool;
}

}  // namespace penrose::collector
