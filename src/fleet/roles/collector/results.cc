#include "fleet/roles/collector/results.h"

#include <cmath>

namespace penrose::collector {
namespace {

using Builders = std::map<std::pair<std::string, std::string>, PoolBuilder>;

// The whole includes the pool, so only the noise in the rest of the whole is independent of it.
Estimate ShareOfHours(const Pool& pool, const Pool& whole) {
  if (whole.gpu_hours <= 0) return {};
  const double share = pool.gpu_hours / whole.gpu_hours;
  const double rest_error = std::sqrt(
      std::max(std::pow(whole.gpu_hours_error, 2) - std::pow(pool.gpu_hours_error, 2), 0.0));
  return {.share = share,
          .error =
              std::hypot((1 - share) * pool.gpu_hours_error, share * rest_error) / whole.gpu_hours};
}

bool NamesTracedWork(const std::string& name) {
  return name != protocol::DefaultName(protocol::kIdleApplication) &&
         name != protocol::DefaultName(protocol::kUntracedApplication);
}

// `traced` is null if the pools are not of applications.
std::vector<Pool> FinishAll(const Builders& builders, const Pool& fleet, const Pool* traced) {
  std::vector<Pool> pools;
  for (const auto& [key, builder] : builders) {
    Pool& pool = pools.emplace_back(builder.Finish(key.first, key.second));
    const Estimate hours = ShareOfHours(pool, fleet);
    pool.gpu_hours_share = hours.share;
    pool.gpu_hours_share_error = hours.error;
    if (traced != nullptr && NamesTracedWork(pool.name))
      pool.traced_share = ShareOfHours(pool, *traced);
  }
  std::ranges::stable_sort(pools, std::greater(), &Pool::gpu_hours);
  return pools;
}

}  // namespace

Results PoolResults(const Archive& archive, const std::vector<protocol::Period>& periods) {
  const protocol::TaskParameters& task = archive.task.parameters();
  const PoolBuilder empty(task, privacy::Calibrate(task));
  Results results{.task = archive.task, .periods = periods};
  PoolBuilder fleet = empty;
  PoolBuilder traced = empty;
  Builders applications;
  Builders by_name;
  Builders by_gpu;
  for (const protocol::Period period : periods) {
    for (const CohortResult& result : archive.results_of(period)) {
      const std::string name = archive.NameOf(result.cohort.application);
      const std::string gpu(result.cohort.gpu.name());
      if (!result.quarantine.empty()) {
        results.quarantined.push_back({period, name, gpu, result.quarantine});
        continue;
      }
      applications.try_emplace({name, gpu}, empty).first->second.Add(result);
      by_name.try_emplace({name, std::string(kAllGpus)}, empty).first->second.Add(result);
      by_gpu.try_emplace({"fleet", gpu}, empty).first->second.Add(result);
      fleet.Add(result);
      if (protocol::IsTraced(result.cohort.application)) traced.Add(result);
    }
  }
  results.fleet = fleet.Finish("fleet", "any");
  results.fleet.gpu_hours_share = results.fleet.gpu_hours > 0 ? 1 : 0;
  const Pool all_traced = traced.Finish("", "");
  results.applications = FinishAll(applications, results.fleet, &all_traced);
  results.by_name = FinishAll(by_name, results.fleet, &all_traced);
  results.by_gpu = FinishAll(by_gpu, results.fleet, nullptr);
  return results;
}

}  // namespace penrose::collector
