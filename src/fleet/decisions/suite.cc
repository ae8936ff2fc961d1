#include "fleet/decisions/suite.h"

#include <numeric>

#include "fleet/privacy/calibration.h"
#include "fleet/roles/collector/valid_shares.h"
#include "trace/kernels/dictionary.h"

namespace penrose::decisions {
namespace {

using profile::Figure;
using Vector = std::vector<double>;

// No share counts as known better than this, so that one without noise does not decide alone.
constexpr double kLeastDeviation = 0.01;
// A fleet's share is named as lacking if it is this large, and this many times its error.
constexpr double kLeastLack = 0.005;
constexpr double kLeastLackInErrors = 1.5;
constexpr int kMostSteps = 200'000;
constexpr double kFlatGradient = 1e-7;

// The share of kernel time in each class.
std::vector<Figure> ClassesOfFamilies() {
  std::vector<Figure> classes;
  for (const std::string_view name : trace::kKernelClassNames)
    classes.push_back({std::string(name)});
  for (const trace::Family& family : trace::Families())
    classes[static_cast<size_t>(family.kernel_class)].factors_by_bin.emplace_back(family.index, 1);
  return classes;
}

// One histogram of the fleet and of each trace.
struct Mixes {
  std::span<const double> unbiased;
  std::span<const double> shown;
  std::span<const double> errors;
  std::vector<Vector> traces;

  double ErrorOf(const Figure& figure) const {
    double error = 0;
    for (const auto& [bin, factor] : figure.factors_by_bin) error = std::hypot(error, errors[bin]);
    return error;
  }
  Vector InTraces(const Figure& figure) const {
    Vector shares;
    for (const Vector& trace : traces) shares.push_back(figure.Of<double>(trace));
    return shares;
  }
};

// Weighted least squares on the simplex, by Platt's sequential minimal optimisation: each step
// moves weight from the trace that hurts most to the one that helps most.
Vector BestWeights(const Mixes& mixes, std::span<const Figure> figures) {
  const size_t count = mixes.traces.size();
  Vector weights(count, 1 / static_cast<double>(count));
  Vector gradient(count);
  std::vector gram(count, Vector(count));
  for (const Figure& figure : figures) {
    const double precision =
        1 / std::pow(std::hypot(mixes.ErrorOf(figure) / privacy::kZ95, kLeastDeviation), 2);
    const Vector shares = mixes.InTraces(figure);
    const double excess = std::inner_product(shares.begin(), shares.end(), weights.begin(), 0.0) -
                          figure.Of(mixes.unbiased);
    for (size_t i = 0; i < count; ++i) {
      gradient[i] += precision * shares[i] * excess;
      for (size_t j = 0; j < count; ++j) gram[i][j] += precision * shares[i] * shares[j];
    }
  }
  for (int step = 0; step < kMostSteps; ++step) {
    const size_t to = std::ranges::min_element(gradient) - gradient.begin();
    size_t from = to;
    for (size_t i = 0; i < count; ++i) {
      if (weights[i] > 0 && gradient[i] > gradient[from]) from = i;
    }
    const double slope = gradient[from] - gradient[to];
    if (slope < kFlatGradient) break;
    const double curvature = gram[from][from] + gram[to][to] - (2 * gram[from][to]);
    const double moved = slope >= curvature * weights[from] ? weights[from] : slope / curvature;
    weights[from] -= moved;
    weights[to] += moved;
    for (size_t i = 0; i < count; ++i) gradient[i] += moved * (gram[to][i] - gram[from][i]);
  }
  return weights;
}

Match MatchOf(const Mixes& mixes, std::span<const Figure> figures, const Vector& weights) {
  Match match;
  for (const Figure& figure : figures) {
    const Vector shares = mixes.InTraces(figure);
    const double wanted = figure.Of(mixes.shown);
    const double total = std::reduce(shares.begin(), shares.end());
    match.unmatched += std::max(
        wanted - std::inner_product(shares.begin(), shares.end(), weights.begin(), 0.0), 0.0);
    match.unmatched_if_equal +=
        std::max(wanted - (total / static_cast<double>(shares.size())), 0.0);
    const double error = mixes.ErrorOf(figure);
    if (total == 0 && wanted > std::max(kLeastLack, kLeastLackInErrors * error))
      match.lacking.push_back({figure.name, wanted, error});
  }
  std::ranges::stable_sort(match.lacking, std::greater(), &collector::Estimate::share);
  return match;
}

}  // namespace

// Kernel time is compared where the fleet has it, since a trace's idle time is often its start-up.
SuiteFit FitSuite(const collector::Pool& fleet, std::span<const profile::Profile> traces,
                  const profile::Layout& layout) {
  const bool has_families = !fleet.time_by_family.empty();
  const profile::Histogram& histogram = layout.Named(has_families ? "family" : "time");
  const collector::Pool shown = WithValidShares(fleet, layout);
  Mixes mixes{histogram.In(fleet.shares), histogram.In(shown.shares), histogram.In(fleet.errors)};
  for (const profile::Profile& trace : traces) {
    Vector& shares = mixes.traces.emplace_back();
    for (const int64_t slot : histogram.In(trace)) shares.push_back(histogram.ToReports(slot));
  }
  // The classes let a trace count for a family that it misses only by its tile or its library.
  const std::vector<Figure> classes = has_families ? ClassesOfFamilies() : ClassesOf(histogram);
  const std::vector<Figure> families = FamiliesOf(histogram);
  std::vector<Figure> figures = classes;
  figures.insert(figures.end(), families.begin(), families.end());

  SuiteFit fit{.weights = BestWeights(mixes, figures)};
  fit.classes = MatchOf(mixes, classes, fit.weights);
  if (has_families) fit.families = MatchOf(mixes, families, fit.weights);
  return fit;
}

}  // namespace penrose::decisions
