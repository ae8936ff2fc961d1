#pragma once

#include <memory>

#include "fleet/privacy/calibration.h"
#include "fleet/profile/figures.h"

namespace penrose::collector {

// One cohort's part in a pool, in reports.
struct Contribution {
  std::span<const int64_t> bins;
  // If all of the cohort's reports measured the histogram: their noised number.
  std::optional<int64_t> total;
  double weight = 1;
  // The weight comes from a noised sum too.
  double weight_variance = 0;
};

// Pools one histogram of several released sums, and works out how far noise can have moved each
// share. Shares add up to 1 and are not clipped, so a small one may be negative.
//
// The sum of a histogram's noised bins is a poor total: its noise grows with their number. Where
// the total is known from the count of reports, the excess is taken off all bins equally. That
// holds only while the bins bear the count out, in the one sum and in the pool as a whole.
class ShareEstimator {
 public:
  ShareEstimator(const privacy::Noise& noise, const profile::Histogram& histogram,
                 std::vector<profile::Figure> figures);

  void Add(const Contribution& part);

  // How many reports measured it; 0 if noise alone could account for them.
  int64_t MeasuredBy() const;
  // Of the figure with this number: its value, and the 95% half-width. Both are 0 if unmeasured.
  std::pair<double, double> Share(size_t figure) const;

 private:
  struct Sums {
    double weighted = 0;
    // Sums over cohorts of the weight's variance times the figure's reports squared; times the
    // figure's reports and the total.
    double by_square = 0;
    double by_total = 0;
  };

  struct Tally {
    std::vector<Sums> figures;
    double reports = 0;
    double weighted_total = 0;
    double total_by_square = 0;
    // Sums of squared weights, over cohorts whose total was known and over the rest.
    double anchored = 0;
    double free = 0;
  };

  void AddTo(Tally& tally, const Contribution& part, double in_bins, bool is_anchored) const;
  // Whether noise can explain that the bins of so many sums fall short of their counts.
  bool IsExplained(double shortfall, double sums) const;
  const Tally& Trusted() const;

  double slot_variance_;
  double count_variance_;
  double bins_;
  const profile::Histogram* histogram_;
  // Shared by the copies, of which there is one for each pool.
  std::shared_ptr<const std::vector<profile::Figure>> figures_;
  Tally by_counts_;
  // Takes no total as known.
  Tally by_bins_;
  double anchored_sums_ = 0;
  double shortfall_ = 0;
};

}  // namespace penrose::collector
