#pragma once

#include "fleet/roles/collector/pool_builder.h"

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
  // By name and GPU model.
  using Builders = std::map<std::pair<std::string, std::string>, PoolBuilder>;

  std::array<PoolBuilder*, 2> RowsOf(const std::string& name, std::string_view gpu);
  std::array<PoolBuilder*, 2> RowsOfOther();
  void AddApplication(const std::string& name, const CohortResult& result, double time_factor);
  void AddCount(const std::string& name, const CohortResult& result);
  double FactorOnCarriedTime() const;
  std::optional<Noisy> Scale() const;
  Noisy TimeOfRow(const std::string& name, const PoolBuilder& row,
                  const SamplingModel& sampling) const;
  std::vector<Pool> FinishAll(const Builders& builders, const SamplingModel& sampling,
                              const Pool& fleet, const Pool* traced) const;

  protocol::TaskParameters task_;
  protocol::Period first_;
  protocol::Period last_;
  PoolBuilder empty_;
  PoolBuilder fleet_ = empty_;
  PoolBuilder traced_ = empty_;
  Builders applications_;
  Builders by_name_;
  Builders by_gpu_;
  // By name. Carried sums are added last, and then counts, which are like the latest sum on all
  // models.
  std::map<std::string, std::vector<CohortResult>> carried_;
  std::multimap<std::string, CohortResult> counts_;
  std::map<std::string, CohortResult> latest_;
};

}  // namespace penrose::collector
