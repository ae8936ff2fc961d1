// fill_collector DIR APPLICATIONS PERIODS: gives a collector the results of a synthetic fleet of
// 100,000 traced GPUs, summed in the clear with the task's noise. Popularity follows Zipf's law.

#include "common/base/text.h"
#include "fleet/profile/tally.h"
#include "fleet/roles/collector/options.h"
#include "fleet/simulation/clear_aggregator.h"
#include "fleet/simulation/synthetic.h"

namespace penrose {
namespace {

constexpr int64_t kGpus = 100'000;

void Fill(const collector::Options& options, int64_t applications, int64_t periods) {
  const protocol::TaskParameters& task = options.task.parameters();
  const auto workloads = simulation::SyntheticWorkloads(*task.layout, task.fingerprint_seed);
  collector::Store store(options.database, options.task.id());
  SeededRandom random(1);
  std::vector<simulation::ClearReport> reports;
  std::vector<double> popularity;
  for (int64_t i = 0; i < applications; ++i) {
    auto& report = reports.emplace_back(
        simulation::ClearReport::Of(*task.layout, workloads[i % workloads.size()].observation));
    report.fingerprint = profile::Fingerprint::Decode(random.Draw(profile::Fingerprint::kBytes));
    report.reach = task.has_ladder() ? protocol::kLastLevel : 0;
    store.AddFingerprints(fmt::format("synthetic-{}", i), std::span(&report.fingerprint, 1),
                          random);
    popularity.push_back(1 / static_cast<double>(i + 1));
  }
  std::vector<int64_t> gpus(reports.size());
  profile::Apportion(popularity, kGpus, gpus);

  const protocol::Period first = options.task.OpenPeriod(SystemClock().Now()) - periods;
  simulation::ClearAggregator aggregator(task, store.Catalog(), first);
  for (protocol::Period period = first; period < first + periods; ++period) {
    for (size_t i = 0; i < reports.size(); ++i) aggregator.Add(reports[i], gpus[i]);
    const std::vector<collector::CohortResult> release = aggregator.Release(random);
    store.AddPeriod(period, release);
    aggregator.EndPeriod(release, {});
  }
}

}  // namespace
}  // namespace penrose

int main(int argc, char** argv) try {
  using namespace penrose;
  if (argc != 4) Fail("usage: fill_collector DIR APPLICATIONS PERIODS");
  Fill(collector::Options::Load(argv[1]), ParseInteger(argv[2]).value_or(1),
       ParseInteger(argv[3]).value_or(1));
  return 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
