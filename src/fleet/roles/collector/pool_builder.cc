#include "fleet/roles/collector/pool_builder.h"

#include <cmath>
#include <numeric>

#include "fleet/profile/job_sample.h"
#include "fleet/profile/rounding.h"
#include "fleet/roles/collector/speed.h"

namespace penrose::collector {
namespace {

using profile::Availability;
using profile::Histogram;

// An assumption: SamplingModel::dispersion between the jobs of one application, which its few
// reports cannot show.
constexpr double kDispersionWithinApplication = 0.02;
// Two more, both relative: the variance of one report's time, with a job's GPUs counted as one; and
// that of an application's mean time around the mean of its carried reports, which are jobs' first.
constexpr double kVarianceOfReportTime = 9;
constexpr double kVarianceOfCarriedTime = 0.1;

double VarianceOf(const Histogram& histogram, int64_t sigma) {
  return std::pow(histogram.ToReports(sigma), 2);
}

double TimeRoundingVariance(const protocol::TaskParameters& task, const CohortResult& result,
                            int64_t slot) {
  const double time = static_cast<double>(slot) / static_cast<double>(task.layout->mass());
  return profile::RoundingVariance(task.scheme->steps, static_cast<double>(result.reports), time);
}

void RequireSize(const profile::Profile& sums, const profile::Layout& layout,
                 const CohortResult& result) {
  if (sums.size() != layout.slots() || result.reports < 1)
    Fail("a stored result of period {} is damaged", result.period);
}

size_t IndexOf(const Histogram& histogram, const profile::Layout& layout) {
  return &histogram - layout.histograms().data();
}

}  // namespace

PoolBuilder::PoolBuilder(const protocol::TaskParameters& task, const privacy::Noise& noise)
    : task_(task),
      noise_(noise),
      sums_(task.layout->slots()),
      unused_(std::make_shared<std::vector<ShareEstimator>>()) {
  for (const Histogram& histogram : task.layout->histograms()) {
    std::vector<profile::Figure> figures(histogram.size());
    for (size_t bin = 0; bin < figures.size(); ++bin) figures[bin].factors_by_bin = {{bin, 1}};
    for (const FigureGroup& group : kFigureGroups)
      std::ranges::move(group.figures_of(histogram), std::back_inserter(figures));
    unused_->emplace_back(histogram, std::move(figures));
  }
}

ShareEstimator& PoolBuilder::Use(Estimators& estimators, const Histogram& histogram) const {
  const size_t index = IndexOf(histogram, *task_.layout);
  return estimators.try_emplace(index, unused_->at(index)).first->second;
}

void PoolBuilder::Cover(protocol::Period period) {
  const auto place = std::ranges::lower_bound(periods_, period);
  if (place == periods_.end() || *place != period) periods_.insert(place, period);
}

Noisy PoolBuilder::ReportsIn(const CohortResult& result) const {
  return {static_cast<double>(result.reports),
          std::pow(static_cast<double>(noise_.TestOf(result.cohort, result.level).sigma), 2)};
}

// A carried sum also stands for its application's reports that could not be carried.
Noisy PoolBuilder::ReportsBehind(const CohortResult& result) const {
  if (result.level == 0) return ReportsIn(result);
  return {static_cast<double>(result.stands_for),
          static_cast<double>(protocol::kLadder.at(result.level).periods) *
              std::pow(static_cast<double>(noise_.on_all_models[0].sigma), 2)};
}

Contribution PoolBuilder::ClassesIn(const CohortResult& result) const {
  const profile::Layout& layout = *task_.layout->application_part();
  RequireSize(result.application_sums, layout, result);
  const Histogram& time = layout.Named("time");
  return {.bins = time.In(result.application_sums),
          .bin_variance = VarianceOf(time, noise_.SigmaOf(time, result.level)),
          .reports = static_cast<double>(result.reports),
          .full_total = ReportsIn(result),
          .is_usually_full = true};
}

// What is known to be zero is left out, and its noise with it.
std::array<Noisy, profile::HeldTime::kKinds> PoolBuilder::HeldTimeIn(
    const CohortResult& result) const {
  std::array<Noisy, profile::HeldTime::kKinds> held;
  if (result.cohort.application == protocol::kIdleApplication) return held;
  const Histogram& activity = task_.layout->Named("activity");
  const bool has_no_traced_time =
      task_.has_ladder() && !protocol::IsTraced(result.cohort.application);
  for (size_t bin = has_no_traced_time ? 1 : 0; bin + 1 < activity.size(); ++bin) {
    held.at(bin) = {activity.ToReports(activity.In(result.sums)[bin]),
                    VarianceOf(activity, noise_.SigmaOf(activity)) +
                        TimeRoundingVariance(task_, result, activity.In(result.sums)[bin])};
  }
  return held;
}

void PoolBuilder::AddHistogram(const Histogram& histogram, const Contribution& part) {
  // Without noise, a histogram that few reports measured is not hidden by the others' zeros.
  const double total =
      histogram.ToReports(std::accumulate(part.bins.begin(), part.bins.end(), int64_t{0}));
  // Unless all did, it takes at least this many reports to give that total.
  const int64_t measured_by =
      std::llround(total >= part.full_total.value ? part.reports : std::ceil(total));
  if (!noise_.is_on() && (total == 0 || measured_by < task_.min_cohort)) {
    withheld_[histogram.name] += total == 0 ? 0 : measured_by;
    return;
  }
  Use(by_time_, histogram).Add(part);
  if (!task_.has_ladder() || part.weight.value == 0) {
    Contribution equally = part;
    equally.weight = {1};
    Use(by_reports_, histogram).Add(equally);
  }
  std::ranges::transform(histogram.In(sums_), part.bins, histogram.In(sums_).begin(), std::plus());
}

void PoolBuilder::AddHistograms(const CohortResult& result, const Histogram* left_out) {
  RequireSize(result.sums, *task_.layout, result);
  const Noisy reports = ReportsIn(result);
  const auto held = HeldTimeIn(result);
  const Noisy active = std::accumulate(held.begin(), held.end(), Noisy());
  const bool is_idle = result.cohort.application == protocol::kIdleApplication;
  for (const Histogram& histogram : task_.layout->histograms()) {
    if (&histogram == left_out ||
        (histogram.needs_tracing() && !protocol::IsTraced(result.cohort.application)))
      continue;
    Contribution part{.bins = histogram.In(result.sums),
                      .bin_variance = VarianceOf(histogram, noise_.SigmaOf(histogram)),
                      .reports = reports.value,
                      .full_total = reports,
                      .is_usually_full = histogram.availability == Availability::kEveryReport ||
                                         histogram.availability == Availability::kEveryTrace};
    if (!histogram.counts_gpus_equally) {
      if (task_.has_ladder() && !is_idle) {
        // Each report has weighed itself.
        part.full_total = histogram.needs_tracing() ? held[0] : active;
      } else {
        part.weight = active * Noisy{1 / reports.value};
      }
    }
    AddHistogram(histogram, part);
  }
}

void PoolBuilder::Add(const CohortResult& result) {
  AddHistograms(result, nullptr);
  Cover(result.period);
  reports_ += ReportsIn(result);
  if (protocol::IsTraced(result.cohort.application))
    traced_reports_ += static_cast<double>(result.reports);
  std::ranges::transform(held_, HeldTimeIn(result), held_.begin(), std::plus());
}

void PoolBuilder::AddApplication(const CohortResult& result, protocol::Period first) {
  for (auto period = std::max(first, result.first_period()); period <= result.period; ++period)
    Cover(period);
  reports_ += ReportsBehind(result);
  if (result.is_count_only()) return;
  const Histogram& time = task_.layout->Named("time");
  const Contribution classes = ClassesIn(result);
  AddHistogram(time, classes);
  if (!result.sums.empty()) AddHistograms(result, &time);
  parts_ += classes.full_total;
  if (result.level > 0) carried_parts_ += classes.reports;
  class_variance_ += classes.bin_variance;
  const Histogram& activity = task_.layout->application_part()->Named("activity");
  held_[0] += {activity.ToReports(activity.In(result.application_sums)[0]),
               VarianceOf(activity, noise_.SigmaOf(activity, result.level)) +
                   TimeRoundingVariance(task_, result, activity.In(result.application_sums)[0])};
}

void PoolBuilder::Subtract(const PoolBuilder& application, const Noisy& time_per_report) {
  reports_ += -application.reports_;
  if (application.parts_.value <= 0) return;
  const Histogram& time = task_.layout->Named("time");
  Use(by_time_, time)
      .Add({.bins = time.In(application.sums_),
            .bin_variance = application.class_variance_,
            .full_total = application.parts_,
            .is_usually_full = true,
            .weight = -application.reports_ * time_per_report / application.parts_.value});
}

Noisy PoolBuilder::TimePerReport() const {
  if (parts_.value <= 0) return {0, 1};
  Noisy mean = held_[0] * parts_.Inverse();
  const double uncarried = 1 - (parts_.value / std::max(reports_.value, parts_.value));
  mean.variance +=
      mean.value * mean.value *
      ((uncarried * kVarianceOfReportTime) + (carried_parts_ * kVarianceOfCarriedTime)) /
      parts_.value;
  return mean;
}

Noisy PoolBuilder::ActiveTime() const {
  return std::accumulate(held_.begin(), held_.end(), Noisy());
}

const ShareEstimator& PoolBuilder::EstimatorOf(const Histogram& histogram) const {
  const size_t index = IndexOf(histogram, *task_.layout);
  const bool has_time = task_.has_ladder() || ActiveTime().IsClearlyPositive();
  if (has_time && by_time_.contains(index) && by_time_.at(index).MeasuredBy() > 0)
    return by_time_.at(index);
  return by_reports_.contains(index) ? by_reports_.at(index) : unused_->at(index);
}

// The noise in a bin of large jobs would swamp the mean, so such a bin counts only if it is clear.
double PoolBuilder::MeanJobSize(std::string_view histogram) const {
  const ShareEstimator& sizes = EstimatorOf(task_.layout->Named(histogram));
  double mean = 0;
  for (size_t bin = 1; sizes.MeasuredBy() > 0 && bin < profile::kJobSizes.size(); ++bin) {
    const Noisy share = sizes.Share(bin);
    if (bin == 1 || share.IsClearlyPositive())
      mean += profile::kJobSizes.at(bin) * std::clamp(share.value, 0.0, 1.0);
  }
  return mean;
}

SamplingModel PoolBuilder::EstimateSampling(int64_t periods) const {
  const Histogram& time = task_.layout->Named("time");
  const ShareEstimator& classes = EstimatorOf(time);
  if (!task_.has_ladder() || classes.MeasuredBy() == 0) return {};
  // A job's earlier periods count only as far as they lie within the span.
  const auto span = static_cast<double>(periods);
  const double size = MeanJobSize("job_size");
  SamplingModel model{
      .dispersion = 1,
      .job_size = size + ((span - 1) * std::min(2 * MeanJobSize("earlier_job_size") / span, size)),
      .time_per_report = classes.Total() / traced_reports_};
  double squares = 0;
  for (size_t bin = 0; bin < time.size(); ++bin)
    squares += std::pow(classes.Share(bin).value, 2) - classes.Share(bin).variance;
  if (const ShareEstimator& concentration = EstimatorOf(task_.layout->Named("concentration"));
      concentration.MeasuredBy() > 0 && squares < 1)
    model.dispersion =
        std::clamp((concentration.Share(0).value - squares) / (1 - squares), 0.0, 1.0);
  return model;
}

// The variance that sampling adds to a share s, over s (1 - s).
double PoolBuilder::SamplingFactor(const Histogram& histogram,
                                   const SamplingModel& sampling) const {
  if (histogram.counts_gpus_equally) return 0;
  const bool is_classes = histogram.name == "time";
  // Only that of the classes is measured. For the other histograms, 1 is its bound.
  double dispersion = is_classes ? sampling.dispersion : 1;
  double sampled_time = EstimatorOf(histogram).Total();
  if (parts_.value > 0) {
    dispersion = kDispersionWithinApplication;
    if (is_classes) sampled_time *= sampling.time_per_report;
  }
  return dispersion * std::min(sampling.job_size / sampled_time, 1.0);
}

double PoolBuilder::RoundingVarianceOf(double share, const ShareEstimator& estimator) const {
  const double total = estimator.Total();
  return profile::RoundingVariance(task_.scheme->steps, static_cast<double>(estimator.MeasuredBy()),
                                   total * share * (1 - share)) /
         (total * total);
}

// A long histogram's noise could hide that its reports had no durations. That of "time" does not.
bool PoolBuilder::IsMeasured(const Histogram& histogram) const {
  const bool needs_durations =
      task_.has_ladder() && histogram.availability == Availability::kEveryTrace;
  return EstimatorOf(histogram).MeasuredBy() > 0 &&
         (!needs_durations || EstimatorOf(task_.layout->Named("time")).MeasuredBy() > 0);
}

void PoolBuilder::AddFigures(const Histogram& histogram, const SamplingModel& sampling,
                             Pool& pool) const {
  pool.measured_by[histogram.name] = 0;
  if (!IsMeasured(histogram)) return;
  const ShareEstimator& estimator = EstimatorOf(histogram);
  pool.measured_by[histogram.name] = std::min(estimator.MeasuredBy(), pool.reports);
  const double of_sampling = SamplingFactor(histogram, sampling);
  size_t next = 0;
  const auto next_estimate = [&](std::string figure) -> Estimate {
    Noisy share = estimator.Share(next++);
    const double valid = std::clamp(share.value, 0.0, 1.0);
    share.variance += (of_sampling * valid * (1 - valid)) + RoundingVarianceOf(valid, estimator);
    return {std::move(figure), share.value, share.Error()};
  };
  for (size_t bin = 0; bin < histogram.size(); ++bin) {
    const Estimate estimate = next_estimate("");
    histogram.In(pool.shares)[bin] = estimate.share;
    histogram.In(pool.errors)[bin] = estimate.error;
  }
  for (const FigureGroup& group : kFigureGroups) {
    for (const profile::Figure& figure : group.figures_of(histogram))
      (pool.*group.estimates).push_back(next_estimate(figure.name));
  }
}

Pool PoolBuilder::Finish(std::string name, std::string gpu, const Noisy& time,
                         const SamplingModel& sampling) const {
  const Noisy hours = time * Noisy{static_cast<double>(task_.period_seconds) / 3600};
  Pool pool{.name = std::move(name),
            .gpu = std::move(gpu),
            .periods = std::ssize(periods_),
            .reports = std::llround(std::max(reports_.value, parts_.value)),
            .reports_error = reports_.Error(),
            .gpu_hours = task_.has_ladder() ? hours.value : std::max(hours.value, 0.0),
            .gpu_hours_error = hours.Error(),
            .sums = sums_,
            .shares = std::vector<double>(sums_.size()),
            .errors = std::vector<double>(sums_.size()),
            .withheld = withheld_};
  for (const Histogram& histogram : task_.layout->histograms())
    AddFigures(histogram, sampling, pool);
  if (parts_.value <= 0) return pool;

  for (const FigureGroup& group : kFigureGroups) {
    const auto is_unreadable = [&](const Estimate& one) { return one.error >= group.most_error; };
    if (std::ranges::any_of(pool.*group.estimates, is_unreadable)) (pool.*group.estimates).clear();
  }
  if (const Histogram& speed = task_.layout->Named("speed"); pool.MeasuredBy(speed) > 0) {
    EstimateSpeeds(speed,
                   sampling.job_size / (EstimatorOf(speed).Total() * sampling.time_per_report),
                   task_.min_cohort, pool);
  }
  return pool;
}

}  // namespace penrose::collector
