#include "tee/leave_one_out.h"

#include <boost/math/statistics/univariate_statistics.hpp>

#include "tee/calibration.h"
#include "tee/prediction.h"

namespace penrose::tee {
namespace {

namespace statistics = boost::math::statistics;

std::optional<double> RelativeError(int64_t predicted, int64_t measured) {
  if (measured == 0) return std::nullopt;
  return (static_cast<double>(predicted) / static_cast<double>(measured)) - 1;
}

PairError ErrorsOf(const Pair& pair, const Preset& preset) {
  const Prediction prediction = Predict(pair.off(), preset);
  if (!prediction.on) Fail("{}: {}", pair.off().file, prediction.reason);
  const Estimate& estimate = *prediction.on;
  const Totals& measured = pair.on().totals;
  return {.off = pair.off().file,
          .on = pair.on().file,
          .measured = measured,
          .predicted = estimate.totals,
          .slowdown = SlowdownOf(pair.off().totals, measured).span,
          .span_error = RelativeError(estimate.totals.span_ns, measured.span_ns),
          .copy_error = RelativeError(estimate.totals.copy_ns, measured.copy_ns),
          .no_slowdown_error = RelativeError(pair.off().totals.span_ns, measured.span_ns),
          .is_within_range = estimate.low.span_ns <= measured.span_ns &&
                             measured.span_ns <= estimate.high.span_ns};
}

template <typename Average>
std::optional<double> AverageError(const std::vector<PairError>& rows,
                                   std::optional<double> PairError::* member,
                                   const Average& average) {
  std::vector<double> sizes;
  for (const PairError& row : rows) {
    if (const std::optional<double>& error = row.*member) sizes.push_back(std::abs(*error));
  }
  return sizes.empty() ? std::nullopt : std::optional(average(sizes));
}

}  // namespace

CrossValidation LeaveOneOut(std::span<const Pair> pairs, const Preset& base) {
  const PairSamples all(pairs);
  std::vector<PairError> rows;
  for (size_t i = 0; i < pairs.size(); ++i) {
    Samples others = all.samples();
    std::erase_if(others, [&](const Sample& sample) { return sample.pair == i; });
    const Preset blank{.cost_spread = base.cost_spread,
                       .host_spread = base.host_spread,
                       .kernel_spread = base.kernel_spread};
    rows.push_back(ErrorsOf(pairs[i], FitToSamples(std::move(others), blank, "")));
  }
  const auto mean = [](const std::vector<double>& sizes) { return statistics::mean(sizes); };
  const auto median = [](std::vector<double> sizes) { return statistics::median(sizes); };
  return {rows, AverageError(rows, &PairError::copy_error, median),
          AverageError(rows, &PairError::span_error, mean),
          AverageError(rows, &PairError::no_slowdown_error, mean)};
}

}  // namespace penrose::tee
