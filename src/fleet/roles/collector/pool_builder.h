#pragma once

#include "fleet/privacy/calibration.h"
#include "fleet/profile/activity.h"
#include "fleet/roles/collector/estimate.h"
#include "fleet/roles/collector/pool.h"
#include "fleet/roles/collector/store.h"

namespace penrose::collector {

// How far the traced jobs can be from all jobs; docs/auditor/error-bars.md has the method.
struct SamplingModel {
  // The variance of a class's share between jobs, over the most that it could be.
  double dispersion = 0;
  // The GPU-periods that are sampled as one.
  double job_size = 0;
  // The traced time of a mean traced report, in periods.
  double time_per_report = 1;
};

// Adds up released sums that are not quarantined. Times are in GPU-periods.
class PoolBuilder {
 public:
  PoolBuilder(const protocol::TaskParameters& task, const privacy::Noise& noise);

  // Takes its fleet parts, which it must have.
  void Add(const CohortResult& result);
  // Takes the classes, the reports and the traced time from its application parts, and the other
  // histograms from its fleet parts, as far as it has them. No period before `first` counts as
  // covered.
  void AddApplication(const CohortResult& result, protocol::Period first);
  // For `other`, which has the fleet parts of an application's reports: takes those out of its
  // classes and its reports.
  void Subtract(const PoolBuilder& application, const Noisy& time_per_report);

  Noisy reports() const { return reports_; }
  Noisy TimeOf(profile::Activity activity) const { return held_.at(static_cast<size_t>(activity)); }
  Noisy ActiveTime() const;
  // Of those whose fleet parts it has.
  double traced_reports() const { return traced_reports_; }
  // As its application parts measure it.
  Noisy TimePerReport() const;
  // For a pool of the whole fleet, over a span of so many periods.
  SamplingModel EstimateSampling(int64_t periods) const;

  // Its GPU-hours are those of `time`.
  Pool Finish(std::string name, std::string gpu, const Noisy& time,
              const SamplingModel& sampling) const;

 private:
  // By histogram. Most pools are of small applications, and use only one.
  using Estimators = std::map<size_t, ShareEstimator>;

  void Cover(protocol::Period period);
  Noisy ReportsIn(const CohortResult& result) const;
  Noisy ReportsBehind(const CohortResult& result) const;
  Contribution ClassesIn(const CohortResult& result) const;
  std::array<Noisy, profile::HeldTime::kKinds> HeldTimeIn(const CohortResult& result) const;
  void AddHistograms(const CohortResult& result, const profile::Histogram* left_out);
  void AddHistogram(const profile::Histogram& histogram, const Contribution& part);
  ShareEstimator& Use(Estimators& estimators, const profile::Histogram& histogram) const;
  const ShareEstimator& EstimatorOf(const profile::Histogram& histogram) const;
  double SamplingFactor(const profile::Histogram& histogram, const SamplingModel& sampling) const;
  double RoundingVarianceOf(double share, const ShareEstimator& estimator) const;
  bool IsMeasured(const profile::Histogram& histogram) const;
  void AddFigures(const profile::Histogram& histogram, const SamplingModel& sampling,
                  Pool& pool) const;
  double MeanJobSize(std::string_view histogram) const;

  protocol::TaskParameters task_;
  privacy::Noise noise_;
  // Those that its sums cover, ascending.
  std::vector<protocol::Period> periods_;
  Noisy reports_;
  double traced_reports_ = 0;
  // Of its application parts: the reports in them, those of these that were carried, and the noise
  // on a class.
  Noisy parts_;
  double carried_parts_ = 0;
  double class_variance_ = 0;
  std::array<Noisy, profile::HeldTime::kKinds> held_;
  profile::Profile sums_;
  std::map<std::string, int64_t> withheld_;
  // Each histogram's, before any sum. Its figures are its bins, and then those of each group.
  std::shared_ptr<std::vector<ShareEstimator>> unused_;
  Estimators by_time_;
  // These count reports equally, for a pool that has no time to weigh by.
  Estimators by_reports_;
};

}  // namespace penrose::collector
