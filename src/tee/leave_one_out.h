#pragma once

#include "tee/pair.h"
#include "tee/preset.h"

namespace penrose::tee {

// How well one pair is predicted from a fit to the others. An error is predicted over measured,
// less 1, and empty where nothing was measured.
struct PairError {
  std::string off;
  std::string on;
  Totals measured;
  Totals predicted;
  std::optional<double> slowdown;
  std::optional<double> span_error;
  std::optional<double> copy_error;
  // Of the prediction that nothing changes.
  std::optional<double> no_slowdown_error;
  bool is_within_range = false;
};

// The averages are of the errors' sizes.
struct CrossValidation {
  std::vector<PairError> pairs;
  std::optional<double> median_copy_error;
  std::optional<double> mean_span_error;
  std::optional<double> mean_no_slowdown_error;
};

// Each fit takes only the spreads of `base`. WhyUnfit() is empty for all the pairs.
CrossValidation LeaveOneOut(std::span<const Pair> pairs, const Preset& base);

}  // namespace penrose::tee
