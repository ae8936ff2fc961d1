#include "fleet/roles/collector/pool.h"

#include <algorithm>

namespace penrose::collector {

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

// Duchi et al., "Efficient projections onto the l1-ball for learning in high dimensions" (2008).
void ProjectOntoSimplex(std::span<double> shares) {
  if (std::ranges::none_of(shares, [](double share) { return share < 0; })) return;
  std::vector<double> descending(shares.begin(), shares.end());
  std::ranges::sort(descending, std::greater());
  double excess = -1;
  double cut = 0;
  for (size_t kept = 0; kept < descending.size() && (kept == 0 || descending[kept] > cut); ++kept) {
    excess += descending[kept];
    cut = excess / static_cast<double>(kept + 1);
  }
  for (double& share : shares) share = std::max(share - cut, 0.0);
}

Pool WithValidShares(Pool pool, const profile::Layout& layout) {
  const auto clamp = [](double& share) { share = std::clamp(share, 0.0, 1.0); };
  for (const profile::Histogram& histogram : layout.histograms())
    ProjectOntoSimplex(histogram.In(pool.shares));
  std::vector<double> classes;
  for (const Estimate& estimate : pool.time_by_class) classes.push_back(estimate.share);
  ProjectOntoSimplex(classes);
  for (size_t i = 0; i < classes.size(); ++i) pool.time_by_class[i].share = classes[i];
  for (Estimate& estimate : pool.time_by_precision) clamp(estimate.share);
  for (Estimate& estimate : pool.pressures) clamp(estimate.share);
  if (pool.traced_share) clamp(pool.traced_share->share);
  clamp(pool.gpu_hours_share);
  pool.gpu_hours = std::max(pool.gpu_hours, 0.0);
  return pool;
}

}  // namespace penrose::collector
