#include "collector/results.h"

#include <numeric>

namespace penrose::collector {
namespace {

using profile::kHistogramMass;

// GPUs that were never active have no hours to weigh by, and would otherwise vanish.
constexpr double kLeastWeight = 1e-12;

int64_t ReportsIn(std::span<const int64_t> bins) {
  return std::accumulate(bins.begin(), bins.end(), int64_t{0}) / kHistogramMass;
}

void AddTo(Pool& pool, const CohortResult& result, const protocol::Task& task) {
  const profile::Layout& layout = task.layout();
  if (result.sums.size() != layout.slots())
    Fail("a stored result of period {} is damaged", result.period);
  const double active_gpus =
      static_cast<double>(layout.Named("activity").In(result.sums)[0]) / kHistogramMass;
  const double weight = std::max(active_gpus / static_cast<double>(result.reports), kLeastWeight);
  pool.reports += result.reports;
  pool.gpu_hours += active_gpus * static_cast<double>(task.parameters().period_seconds) / 3600;
  for (const profile::Histogram& histogram : layout.histograms()) {
    // Else the rest of the cohort, with its zeros, would be no cover for these few.
    const int64_t measured_by = ReportsIn(histogram.In(result.sums));
    if (measured_by < task.parameters().min_cohort) {
      pool.withheld[histogram.name] += measured_by;
      continue;
    }
    // Activity is a share of all hours, active or not.
    const double scale = histogram.measure == profile::Measure::kActivity ? 1 : weight;
    for (size_t slot = histogram.offset; slot < histogram.offset + histogram.size(); ++slot) {
      pool.sums[slot] += result.sums[slot];
      pool.shares[slot] += scale * static_cast<double>(result.sums[slot]);
    }
  }
}

void Normalise(Pool& pool, const profile::Layout& layout) {
  for (const profile::Histogram& histogram : layout.histograms()) {
    const auto shares = std::span(pool.shares).subspan(histogram.offset, histogram.size());
    const double total = std::accumulate(shares.begin(), shares.end(), 0.0);
    if (total <= 0) continue;
    for (double& share : shares) share /= total;
  }
}

Pool EmptyPool(std::string name, std::string gpu, const profile::Layout& layout) {
  return {.name = std::move(name),
          .gpu = std::move(gpu),
          .sums = profile::Profile(layout.slots()),
          .shares = std::vector<double>(layout.slots()),
          .errors = std::vector<double>(layout.slots())};
}

}  // namespace

int64_t Pool::MeasuredBy(const profile::Histogram& histogram) const {
  return ReportsIn(histogram.In(sums));
}

Results PoolResults(const protocol::Task& task, Store& store,
                    const std::vector<protocol::Period>& periods) {
  const profile::Layout& layout = task.layout();
  const std::map<protocol::ApplicationId, std::string> names = store.Names();
  Results results{.task = task, .periods = periods, .fleet = EmptyPool("fleet", "any", layout)};
  std::map<std::pair<std::string, std::string>, Pool> pools;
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
      if (!pools.contains({name, gpu}))
        pools.emplace(std::pair(name, gpu), EmptyPool(name, gpu, layout));
      AddTo(pools.at({name, gpu}), result, task);
      AddTo(results.fleet, result, task);
    }
  }
  Normalise(results.fleet, layout);
  for (auto& [key, pool] : pools) {
    Normalise(pool, layout);
    results.applications.push_back(std::move(pool));
  }
  std::ranges::stable_sort(results.applications, std::greater(), &Pool::gpu_hours);
  return results;
}

std::vector<std::pair<std::string, double>> TimeByClass(const profile::Layout& layout,
                                                        const Pool& pool) {
  const profile::Histogram& time = layout.Named("time");
  std::vector<std::pair<std::string, double>> classes;
  for (size_t bin = 0; bin < time.size(); ++bin) {
    const std::string& label = time.axis.labels[bin];
    const std::string name = label.substr(0, label.find('/'));
    if (classes.empty() || classes.back().first != name) classes.emplace_back(name, 0);
    classes.back().second += time.In(pool.shares)[bin];
  }
  return classes;
}

}  // namespace penrose::collector
