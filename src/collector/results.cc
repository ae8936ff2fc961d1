#include "collector/results.h"

namespace penrose::collector {

Results PoolResults(const protocol::Task& task, Store& store,
                    const std::vector<protocol::Period>& periods) {
  const std::map<protocol::ApplicationId, std::string> names = store.Names();
  const PoolBuilder empty(task.parameters(), privacy::Calibrate(task.parameters()));
  Results results{.task = task, .periods = periods};
  PoolBuilder fleet = empty;
  std::map<std::pair<std::string, std::string>, PoolBuilder> pools;
  for (const protocol::Period period : periods) {
    for (const CohortResult& result : store.ResultsOf(period)) {
      const auto named = names.find(result.cohort.application);
      const std::string name =
          named != names.end() ? named->second : protocol::DefaultName(result.cohort.application);
      const std::string gpu(result.cohort.gpu.name());
      if (!result.quarantine.empty()) {
        results.quarantined.push_back({period, name, gpu, result.quarantine});
        continue;
      }
      pools.try_emplace({name, gpu}, empty).first->second.Add(result);
      fleet.Add(result);
    }
  }
  results.fleet = fleet.Finish("fleet", "any");
  for (const auto& [key, pool] : pools)
    results.applications.push_back(pool.Finish(key.first, key.second));
  std::ranges::stable_sort(results.applications, std::greater(), &Pool::gpu_hours);
  return results;
}

}  // namespace penrose::collector
