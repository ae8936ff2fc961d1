#include "fleet/roles/collector/pool.h"

#include <algorithm>

namespace penrose::collector {

std::optional<Estimate> FindEstimate(std::span<const Estimate> estimates, std::string_view name) {
  const auto found = std::ranges::find(estimates, name, &Estimate::name);
  return found == estimates.end() ? std::nullopt : std::optional(*found);
}

std::optional<Estimate> ConfidentialShare(const Pool& pool, const profile::Layout& layout) {
  const profile::Histogram& mode = layout.Named("confidential_mode");
  if (pool.MeasuredBy(mode) == 0) return std::nullopt;
  return Estimate{"on", mode.In(pool.shares)[1], mode.In(pool.errors)[1]};
}

}  // namespace penrose::collector
