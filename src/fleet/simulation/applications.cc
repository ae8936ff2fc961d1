#include "fleet/simulation/applications.h"

#include "common/base/mix.h"
#include "fleet/profile/clustering.h"
#include "fleet/simulation/split_mix.h"

namespace penrose::simulation {
namespace {

using trace::KernelClass;

// Speeds are log-normal, with these standard deviations.
constexpr double kVariationSpeedSigma = 0.5;
constexpr double kModelSpeedSigma = 0.3;
constexpr double kJobSpeedSigma = 0.05;
// A variation's kernel lasts from this share of the recorded time to all of it.
constexpr double kMinDurationScale = 0.5;
// The chance that an autotuner picks another convolution for a layer. With it, the fingerprints of
// two simulated runs of ResNet-50 agree about as well as those of two recorded runs.
constexpr double kRetunedShare = 0.05;

std::vector<uint64_t> SortedTokens(const Program& program) {
  std::vector<uint64_t> tokens;
  for (const Program::Kernel& kernel : program.kernels) tokens.push_back(kernel.token);
  std::ranges::sort(tokens);
  tokens.erase(std::ranges::unique(tokens).begin(), tokens.end());
  return tokens;
}

uint64_t MostLaunchedOperation(const Program& program) {
  std::map<uint64_t, int64_t> launches = {{0, 0}};
  for (const Program::Kernel& kernel : program.kernels) {
    if (kernel.operation != 0) launches[kernel.operation] += kernel.launches;
  }
  return std::ranges::max_element(launches, {}, [](const auto& entry) { return entry.second; })
      ->first;
}

}  // namespace

Applications::Applications(std::vector<Program> programs, const Scenario& scenario)
    : scenario_(&scenario) {
  std::vector<profile::Sighting> sightings;
  for (const Program& program : programs) {
    const Replay replay(program, std::vector<Replay::KernelChange>(program.kernels.size()), 1, 0);
    sightings.push_back({replay.ObserveOneIteration(scenario.task).fingerprint});
  }
  std::vector<profile::Cluster> groups = profile::ClusterFingerprints(sightings);
  std::ranges::sort(groups, {}, &profile::Cluster::members);
  for (const profile::Cluster& group : groups) {
    const Program& first = programs[group.members.front()];
    Original& original = originals_.emplace_back(
        Original{.kernels = SortedTokens(first), .most_launched = MostLaunchedOperation(first)});
    for (const size_t member : group.members) {
      const std::vector<uint64_t> tokens = SortedTokens(programs[member]);
      std::erase_if(original.kernels,
                    [&](uint64_t token) { return !std::ranges::binary_search(tokens, token); });
      original.recordings.push_back(std::move(programs[member]));
    }
  }
}

// It follows the original, and so the classes: only then can a wrong weighting of jobs show.
double Applications::JobLengthOf(size_t application) const {
  SplitMix64 random{scenario_->seed, application % originals_.size(), 0, 0, 0};
  return std::pow(scenario_->job_spread, (2 * random.Uniform()) - 1);
}

ProgramKey Applications::KeyOf(size_t application, size_t model, uint64_t job) const {
  return {application, model, Mix(job) % OriginalOf(application).recordings.size()};
}

Replay::KernelChange Applications::ChangeOf(const Program::Kernel& kernel, const ProgramKey& key,
                                            std::optional<uint64_t> job) const {
  Replay::KernelChange change;
  if (key.application >= originals_.size()) {
    change.duration_scale = std::lerp(
        kMinDurationScale, 1, SplitMix64{scenario_->seed, key.application, kernel.token}.Uniform());
    // By operation, so that all of the original's recordings change alike.
    SplitMix64 random{scenario_->seed, key.application, kernel.operation, 0};
    const bool is_most_launched = kernel.operation == OriginalOf(key.application).most_launched;
    // That one always differs, or a variation could equal its original by chance.
    if (is_most_launched ? scenario_->likeness < 1
                         : kernel.operation != 0 && !random.Bernoulli(scenario_->likeness))
      change.substitute = DrawSubstitute(kernel, is_most_launched, random);
  }
  if (key.model > 0 && kernel.is_tuned) change.tag = Mix(key.model);
  // An application with several recordings already has the real differences between runs.
  if (job && kernel.is_tuned && kernel.kernel_class == KernelClass::kConvolution &&
      OriginalOf(key.application).recordings.size() == 1) {
    change.retuned_share = kRetunedShare;
    change.tuning_seed = *job ^ kernel.token;
  }
  return change;
}

Replay Applications::ReplayOf(const ProgramKey& key, std::optional<uint64_t> job) const {
  const Program& program = OriginalOf(key.application).recordings[key.recording];
  std::vector<Replay::KernelChange> changes;
  for (const Program::Kernel& kernel : program.kernels)
    changes.push_back(ChangeOf(kernel, key, job));
  double time_scale = 1;
  if (key.application >= originals_.size())
    time_scale *= SplitMix64{scenario_->seed, key.application}.LogNormal(kVariationSpeedSigma);
  if (key.model > 0)
    time_scale *=
        SplitMix64{scenario_->seed, key.application, key.model}.LogNormal(kModelSpeedSigma);
  SplitMix64 random{job.value_or(0)};
  if (job) time_scale *= random.LogNormal(kJobSpeedSigma);
  return {program, std::move(changes), time_scale, random.Uniform()};
}

}  // namespace penrose::simulation
