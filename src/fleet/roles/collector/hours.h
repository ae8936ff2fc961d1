#pragma once

#include "fleet/roles/collector/pool_builder.h"

namespace penrose::collector {

// Divides a fleet's GPU time among its applications, under a task with a ladder. Times are in
// GPU-periods.
//
// Jobs are drawn at random, so an application's share of the traced time is its share of all time
// that could have been traced. That share is its number of reports times their mean length. The
// number has little noise and a small application's length has much, so the length is moved towards
// that of all applications, as far as its error allows. What the shares then lack of the whole goes
// to the least certain, `other` among them.
class HoursModel {
 public:
  // `named` has one pool for each named application.
  HoursModel(const PoolBuilder& fleet, std::span<const PoolBuilder* const> named,
             const SamplingModel& sampling);

  // With the time of reports that are in an application's sum, and whose fleet parts were withheld.
  const Noisy& total() const { return total_; }
  // The two parts of that: what could have been traced, and what could not.
  Noisy Traceable() const { return {total_.value - untraceable_.value, total_.variance}; }
  const Noisy& untraceable() const { return untraceable_; }

  // Of the traceable time: a named application's share, and what they all leave.
  Noisy ShareOf(const PoolBuilder& application) const;
  Noisy ShareOfOther() const;
  // The mean traced time of an application's reports.
  Noisy TimePerReport(const PoolBuilder& application) const;

 private:
  Noisy RelativeLength(const PoolBuilder& application) const;
  // Its time, counted in reports of the mean length.
  Noisy WeightOf(const PoolBuilder& application) const;

  SamplingModel sampling_;
  // Of a traced report.
  Noisy mean_time_;
  Noisy total_;
  Noisy untraceable_;
  // Of the named applications together, relative to that.
  double usual_length_ = 1;
  // In standard deviations: how far every application's length is moved to make up the whole.
  double correction_ = 0;
  Noisy named_weight_;
  double whole_weight_ = 0;
};

}  // namespace penrose::collector
