#include "fleet/simulation/applications.h"

#include "common/base/mix.h"
#include "fleet/profile/clustering.h"
#include "fleet/simulation/dice.h"

namespace penrose::simulation {
namespace {

using trace::KernelClass;

// Deviations of the logarithm of the speed.
constexpr double kSpeedOfVariation = 0.5;
constexpr double kSpeedOfModel = 0.3;
constexpr double kSpeedOfRun = 0.05;
// A variation's kernel lasts from this share of the recorded time to all of it.
constexpr double kShortestKernel = 0.5;
// That an autotuner picks another convolution for a layer. Two runs of ResNet-50 then agree as real
// ones do.
constexpr double kRetuned = 0.05;

std::vector<uint64_t> SortedTokens(const Program& program) {
  std::vector<uint64_t> tokens;
  for (const Program::Kernel& kernel : program.kernels) tokens.push_back(kernel.token);
  std::ranges::sort(tokens);
  tokens.erase(std::ranges::unique(tokens).begin(), tokens.end());
  return tokens;
}

// Libraries have these anew for each architecture.
bool DependsOnModel(KernelClass kernel_class) {
  return kernel_class == KernelClass::kGemm || kernel_class == KernelClass::kConvolution ||
         kernel_class == KernelClass::kAttention;
}

}  // namespace

Applications::Applications(std::vector<Program> programs, const Scenario& scenario)
    : scenario_(&scenario) {
  std::vector<profile::Sighting> sightings;
  for (const Program& program : programs) {
    const Run run(program, std::vector<Run::Change>(program.kernels.size()), 1, 0);
    sightings.push_back({run.ObserveWhole(scenario.task).fingerprint});
  }
  std::vector<profile::Cluster> groups = profile::ClusterFingerprints(sightings);
  std::ranges::sort(groups, {}, &profile::Cluster::members);
  for (const profile::Cluster& group : groups) {
    const Program& first = programs[group.members.front()];
    Original& original = originals_.emplace_back(Original{
        .kernels = SortedTokens(first),
        .most_launched =
            std::ranges::max_element(first.kernels, {}, &Program::Kernel::launches)->token});
    for (const size_t member : group.members) {
      const std::vector<uint64_t> tokens = SortedTokens(programs[member]);
      std::erase_if(original.kernels,
                    [&](uint64_t token) { return !std::ranges::binary_search(tokens, token); });
      original.recordings.push_back(std::move(programs[member]));
    }
  }
}

Build Applications::BuildOf(size_t application, size_t model, uint64_t job) const {
  return {application, model, Mix(job) % OriginalOf(application).recordings.size()};
}

Run::Change Applications::ChangeOf(const Program::Kernel& kernel, const Build& build,
                                   std::optional<uint64_t> job) const {
  Run::Change change;
  if (build.application >= originals_.size()) {
    Dice dice{scenario_->seed, build.application, kernel.token};
    change.duration = std::lerp(kShortestKernel, 1, dice.Fraction());
    // Else a variation of a program with few kernels could be that same program.
    const bool must_differ =
        scenario_->likeness < 1 && kernel.token == OriginalOf(build.application).most_launched;
    if (!dice.Chance(scenario_->likeness) || must_differ) change.tags.push_back(dice.Word());
  }
  if (build.model > 0 && DependsOnModel(kernel.kernel_class))
    change.tags.push_back(Mix(build.model));
  // Several recordings differ as real runs do, and need no more.
  if (job && kernel.kernel_class == KernelClass::kConvolution &&
      OriginalOf(build.application).recordings.size() == 1) {
    change.retuned = kRetuned;
    change.tuning = *job ^ kernel.token;
  }
  return change;
}

Run Applications::RunOf(const Build& build, std::optional<uint64_t> job) const {
  const Program& program = OriginalOf(build.application).recordings[build.recording];
  std::vector<Run::Change> changes;
  for (const Program::Kernel& kernel : program.kernels)
    changes.push_back(ChangeOf(kernel, build, job));
  double stretch = 1;
  if (build.application >= originals_.size())
    stretch *= Dice{scenario_->seed, build.application}.Factor(kSpeedOfVariation);
  if (build.model > 0)
    stretch *= Dice{scenario_->seed, build.application, build.model}.Factor(kSpeedOfModel);
  Dice dice{job.value_or(0)};
  if (job) stretch *= dice.Factor(kSpeedOfRun);
  return {program, std::move(changes), stretch, dice.Fraction()};
}

}  // namespace penrose::simulation
