#include "fleet/simulation/demo_plan.h"

#include <cmath>

#include "common/base/text.h"
#include "fleet/profile/tally.h"
#include "fleet/roles/agent/identify.h"

namespace penrose::simulation {
namespace {

constexpr int64_t kExactGpusPerWorkload = 50;
constexpr int64_t kMostExactGpus = 2000;
// Enough for errors of about two points, and for all of an application's histograms.
constexpr int64_t kNoisedGpusPerWorkload = 450;
// Enough for its precisions in half of the weeks.
constexpr int64_t kWeeklyGpusPerWorkload = 600;
constexpr int64_t kMostNoisedGpus = 8000;

bool IsWithin(const Path& file, const Path& place) {
  if (file.empty()) return false;
  std::error_code not_a_path;
  const Path rest =
      weakly_canonical(file).lexically_relative(weakly_canonical(absolute(place), not_a_path));
  return !rest.empty() && *rest.begin() != "..";
}

void Weigh(const std::string& subject, double weight, std::vector<Workload>& workloads) {
  bool is_found = false;
  for (Workload& workload : workloads) {
    if (workload.name != subject && !IsWithin(workload.file, subject)) continue;
    workload.weight = weight;
    is_found = true;
  }
  if (!is_found)
    Fail("\"{}\" has a weight, but is neither an application nor a trace of this demo",
         Excerpt(subject));
}

}  // namespace

std::vector<int64_t> DemoPlan::GpusByWorkload(int64_t period) const {
  std::vector<double> weights;
  for (const Workload& workload : workloads) weights.push_back(workload.WeightIn(period));
  std::vector<int64_t> counts(weights.size());
  profile::Apportion(weights, gpus, counts);
  return counts;
}

int64_t DemoPlan::DishonestAmongFirst(int64_t count) const {
  return std::llround(dishonest * static_cast<double>(count));
}

std::optional<Forgery> DemoPlan::ForgeryOf(int64_t gpu) const {
  const int64_t before = DishonestAmongFirst(gpu);
  if (DishonestAmongFirst(gpu + 1) == before) return std::nullopt;
  return kForgeries.at(before % kForgeries.size());
}

DemoPlan PlanDemo(const DemoRequest& request, const WorkloadReader& read) {
  DemoPlan plan{.task = request.task,
                .is_synthetic = !read,
                .discover = request.discover,
                .dishonest = request.dishonest};
  // The extras would spread a fleet of a given size too thinly to fill its cohorts.
  plan.workloads = read ? read(plan.task)
                        : SyntheticWorkloads(*plan.task.layout, plan.task.fingerprint_seed,
                                             /*has_extras=*/!request.gpus);
  for (const auto& [subject, weight] : request.weights) Weigh(subject, weight, plan.workloads);
  if (!read && !request.gpus && !request.discover) {
    plan.shown_periods = kSyntheticWeeks;
    plan.task.period_seconds = 7 * protocol::kDaySeconds;
  }
  const int64_t workloads = std::ranges::count_if(
      plan.workloads, [](const Workload& workload) { return workload.WeightIn(0) > 0; });
  // Two parties' noise takes more reports to see through.
  const int64_t noised_gpus =
      std::llround(static_cast<double>(plan.shown_periods > 1 ? kWeeklyGpusPerWorkload
                                                              : kNoisedGpusPerWorkload) *
                   std::sqrt(plan.task.scheme->parties()));
  plan.gpus = request.gpus.value_or(
      plan.task.guarantee ? std::min(noised_gpus * workloads, kMostNoisedGpus)
                          : std::min(kExactGpusPerWorkload * workloads, kMostExactGpus));
  return plan;
}

NamedWorkloads NameWorkloads(std::span<const agent::Recording> recordings,
                             std::span<const std::string> given) {
  NamedWorkloads named;
  for (const agent::Recording& recording : recordings)
    named.workloads.push_back(
        {.observation = recording.observation, .file = absolute(recording.path)});
  agent::ApplicationNamer namer;
  for (const std::string& name : given) namer.Reserve(name);
  for (const std::vector<size_t>& group : agent::GroupRecordings(recordings)) {
    const std::string name =
        group[0] < given.size() ? given[group[0]] : namer.NameAfter(recordings[group[0]].path);
    int64_t traces = 0;
    for (const size_t member : group) {
      const std::string& own = named.workloads[member].name =
          member < given.size() ? given[member] : name;
      if (own == name) {
        ++traces;
      } else if (recordings[member].observation.fingerprint ==
                 recordings[group[0]].observation.fingerprint) {
        Fail(
            "{} and {} are of one application, so a fleet cannot show them as \"{}\" and \"{}\"; "
            "to compare them, run a demo of each",
            recordings[group[0]].path.string(), recordings[member].path.string(), name, own);
      } else {
        named.warnings.push_back(
            fmt::format("{} of \"{}\" also matches \"{}\"; each report will go to the closer one",
                        recordings[member].path.string(), own, name));
      }
    }
    if (traces == 1) continue;
    named.notes.push_back(
        fmt::format("{} traces are of one application, shown as {}", traces, name));
  }
  return named;
}

}  // namespace penrose::simulation
