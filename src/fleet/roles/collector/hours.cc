#include "fleet/roles/collector/hours.h"

#include <algorithm>
#include <cmath>

namespace penrose::collector {
namespace {

using profile::Activity;

// Assumptions: how far the length of an application's reports lies from the usual one, and that of
// `other` from the fleet's, as relative standard deviations.
constexpr double kSpreadOfLength = 0.6;
constexpr double kSpreadOfOther = 1.5;
constexpr double kLeastUsualLength = 0.1;
// Stands in for the mean length, in periods, where noise hides it.
constexpr double kTypicalTime = 0.2;

// Noise in a kind of time that is usually absent would otherwise spread to every application.
Noisy IfClear(const Noisy& time) {
  return time.IsClearlyPositive() ? time : Noisy{0, time.variance};
}

// The posterior mean and variance of a length.
Noisy MovedTowards(double usual, const Noisy& measured) {
  const double prior_variance = std::pow(kSpreadOfLength * usual, 2);
  const double gain =
      measured.variance > 0 ? prior_variance / (prior_variance + measured.variance) : 1;
  return {std::max(usual + (gain * (measured.value - usual)), 0.0), gain * measured.variance};
}

// Jobs that were not drawn would have shown no kernels as often as those that were.
Noisy UntraceableTime(const PoolBuilder& fleet) {
  const Noisy unrecorded = IfClear(fleet.TimeOf(Activity::kUnrecorded));
  const Noisy seen = IfClear(fleet.TimeOf(Activity::kUnprobed)) + unrecorded;
  if (unrecorded.value == 0) return seen;
  const Noisy traced = fleet.TimeOf(Activity::kTraced);
  const Noisy drawn = unrecorded + Noisy{std::max(traced.value, 0.0), traced.variance};
  return seen + (fleet.TimeOf(Activity::kNotDrawn) * unrecorded * drawn.Inverse());
}

}  // namespace

HoursModel::HoursModel(const PoolBuilder& fleet, std::span<const PoolBuilder* const> named,
                       const SamplingModel& sampling)
    : sampling_(sampling), total_(fleet.ActiveTime()), untraceable_(UntraceableTime(fleet)) {
  const double released = fleet.traced_reports();
  double named_reports = 0;
  Noisy named_time;
  for (const PoolBuilder* application : named) {
    named_reports += application->reports().value;
    named_time += application->TimePerReport() * Noisy{application->reports().value};
  }
  if (std::max(released, named_reports) <= 0) {
    untraceable_ = total_;
    return;
  }
  // A small fleet's traced fleet parts are withheld in most periods, while application parts are
  // carried.
  mean_time_ = released >= named_reports / 2 ? fleet.TimeOf(Activity::kTraced) / released
                                             : named_time / named_reports;
  total_ += mean_time_ * Noisy{std::max(named_reports - released, 0.0)};
  if (mean_time_.IsClearlyPositive() && named_reports > 0) {
    const Noisy pooled = named_time / named_reports * mean_time_.Inverse();
    usual_length_ = std::max(MovedTowards(1, pooled).value, kLeastUsualLength);
  }

  // Carried reports are all too short alike, so the applications' errors are added as if they were
  // one.
  whole_weight_ = std::max(released, named_reports);
  const double unnamed = whole_weight_ - named_reports;
  double missing = named_reports;
  double deviation = 0;
  for (const PoolBuilder* application : named) {
    const Noisy length = RelativeLength(*application);
    missing -= application->reports().value * length.value;
    deviation += application->reports().value * std::sqrt(length.variance);
  }
  if (deviation > 0) {
    correction_ =
        missing * deviation / (std::pow(deviation, 2) + std::pow(kSpreadOfOther * unnamed, 2));
  }
  for (const PoolBuilder* application : named) named_weight_ += WeightOf(*application);
  whole_weight_ = std::max(whole_weight_, named_weight_.value);
}

Noisy HoursModel::RelativeLength(const PoolBuilder& application) const {
  if (!mean_time_.IsClearlyPositive()) return {1, std::pow(kSpreadOfLength, 2)};
  Noisy length = MovedTowards(usual_length_, application.TimePerReport() * mean_time_.Inverse());
  length.value = std::max(length.value + (correction_ * std::sqrt(length.variance)), 0.0);
  return length;
}

Noisy HoursModel::WeightOf(const PoolBuilder& application) const {
  Noisy weight = application.reports() * RelativeLength(application);
  weight.value = std::max(weight.value, 0.0);
  weight.variance += weight.value * sampling_.job_size /
                     (mean_time_.IsClearlyPositive() ? mean_time_.value : kTypicalTime);
  return weight;
}

Noisy HoursModel::ShareOf(const PoolBuilder& application) const {
  return WeightOf(application) / whole_weight_;
}

Noisy HoursModel::ShareOfOther() const {
  return Noisy{1} + -(named_weight_ / std::max(whole_weight_, 1.0));
}

Noisy HoursModel::TimePerReport(const PoolBuilder& application) const {
  return RelativeLength(application) * Noisy{std::max(mean_time_.value, 0.0)};
}

}  // namespace penrose::collector
