#include "fleet/roles/collector/results.h"

namespace penrose::collector {

Results PoolResults(const Archive& archive, const std::vector<protocol::Period>& periods) {
  const protocol::Period first = periods.empty() ? 0 : periods.front();
  const auto is_left_out = [&](protocol::Period from) {
    const auto stored = std::ranges::lower_bound(archive.periods, from);
    return stored != archive.periods.end() && *stored < first;
  };
  Pooler pooler(archive.task.parameters(), first, periods.empty() ? 0 : periods.back());
  std::vector<Quarantined> quarantined;
  for (const protocol::Period period : periods) {
    for (const CohortResult& result : archive.results_of(period)) {
      if (result.level > 0 && is_left_out(result.first_period())) continue;
      const std::string name = archive.NameOf(result.cohort.application);
      if (result.quarantine.empty()) {
        pooler.Add(name, result);
      } else {
        quarantined.push_back(
            {period, name, std::string(result.cohort.gpu.name()), result.quarantine});
      }
    }
  }
  return {pooler.Finish(), archive.task, periods, std::move(quarantined), archive.provenance};
}

}  // namespace penrose::collector
