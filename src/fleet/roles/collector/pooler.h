#pragma once

#include "fleet/roles/collector/hours.h"

namespace penrose::collector {

// The GPU model of a pool over all models.
constexpr std::string_view kAllGpus = "all";

struct Pools {
  // Each list has the most GPU-hours first. One pool for each name and GPU model; for each name;
  // and for each model.
  std::vector<Pool> applications;
  std::vector<Pool> by_name;
  std::vector<Pool> by_gpu;
  Pool fleet;
};

// By name and GPU model.
using PoolBuilders = std::map<std::pair<std::string, std::string>, PoolBuilder>;

// Sorts the released sums of a span of periods into pools, so that each counts a report once.
//
// The fleet and its GPU models are made of fleet parts, and named applications of application
// parts. `other` is what is left of the first without the second.
class Pooler {
 public:
  Pooler(const protocol::TaskParameters& task, protocol::Period first, protocol::Period last);

  // Takes a sum that is not quarantined, and whose reports are all from the span.
  void Add(const std::string& name, const CohortResult& result);
  // Call it once.
  Pools Finish();

 private:
  std::array<PoolBuilder*, 2> RowsOf(const std::string& name, std::string_view gpu);
  std::array<PoolBuilder*, 2> RowsOfOther();
  std::vector<Pool> FinishWithoutLadder(const PoolBuilders& builders, const Pool& fleet) const;
  std::vector<Pool> FinishWithLadder(const PoolBuilders& builders, const SamplingModel& sampling,
                                     const HoursModel& hours, const Pool& fleet) const;
  Noisy TracedShareOf(const std::string& name, const PoolBuilder& row,
                      const HoursModel& hours) const;

  protocol::TaskParameters task_;
  protocol::Period first_;
  protocol::Period last_;
  PoolBuilder empty_;
  PoolBuilder fleet_ = empty_;
  PoolBuilder traced_ = empty_;
  PoolBuilders applications_;
  PoolBuilders by_name_;
  PoolBuilders by_gpu_;
  // By name: the application parts whose fleet parts are in `other`.
  std::map<std::string, PoolBuilder> within_other_;
};

}  // namespace penrose::collector
