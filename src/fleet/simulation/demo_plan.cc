#include "fleet/simulation/demo_plan.h"

#include "fleet/roles/agent/identify.h"

namespace penrose::simulation {
namespace {

constexpr int64_t kExactGpusPerWorkload = 50;
constexpr int64_t kMostExactGpus = 2000;
// Enough for errors of about two points, and for all of an application's histograms.
constexpr int64_t kNoisedGpusPerWorkload = 425;
constexpr int64_t kMostNoisedGpus = 8000;

}  // namespace

DemoPlan PlanDemo(const DemoRequest& request, const WorkloadReader& read) {
  DemoPlan plan{.task = request.task, .is_synthetic = !read, .discover = request.discover};
  // The extras would spread a fleet of a given size too thinly to fill its cohorts.
  plan.workloads = read ? read(plan.task)
                        : SyntheticWorkloads(*plan.task.layout, plan.task.fingerprint_seed,
                                             /*has_extras=*/!request.gpus);
  const int64_t workloads = std::ssize(plan.workloads);
  plan.gpus = request.gpus.value_or(
      plan.task.guarantee ? std::min(kNoisedGpusPerWorkload * workloads, kMostNoisedGpus)
                          : std::min(kExactGpusPerWorkload * workloads, kMostExactGpus));
  return plan;
}

NamedWorkloads NameWorkloads(std::span<const agent::Recording> recordings) {
  NamedWorkloads named;
  for (const agent::Recording& recording : recordings)
    named.workloads.push_back({.observation = recording.observation});
  agent::ApplicationNamer namer;
  for (const std::vector<size_t>& group : agent::GroupRecordings(recordings)) {
    const std::string name = namer.NameAfter(recordings[group[0]].path);
    for (const size_t member : group) named.workloads[member].name = name;
    if (group.size() == 1) continue;
    named.notes.push_back(
        fmt::format("{} traces are of one application, shown as {}", group.size(), name));
  }
  return named;
}

}  // namespace penrose::simulation
