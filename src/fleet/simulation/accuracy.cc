#include "fleet/simulation/accuracy.h"

#include "common/base/parallel.h"
#include "fleet/roles/collector/valid_shares.h"

namespace penrose::simulation {

Accuracy::Accuracy(const Scenario& scenario, const Applications& applications)
    : scenario_(&scenario),
      applications_(&applications),
      ns_by_application_(applications.size()),
      pooler_(scenario.task, scenario.first_scored_period(),
              scenario.first_scored_period() + scenario.periods - 1) {}

void Accuracy::Prepare(const std::vector<ProgramKey>& keys) {
  std::vector<std::pair<const ProgramKey, PackedObservation>*> missing;
  for (const ProgramKey& key : keys) {
    if (const auto [place, is_new] = truths_.try_emplace(key); is_new) missing.push_back(&*place);
  }
  ParallelFor(missing.size(), [&](size_t i) {
    missing[i]->second = PackedObservation(
        applications_->ReplayOf(missing[i]->first).ObserveOneIteration(scenario_->task));
  });
}

void Accuracy::AddTime(const ProgramKey& key, double gpu_ns) {
  gpu_ns_[key] += gpu_ns;
  ns_by_application_[key.application] += gpu_ns;
  total_ns_ += gpu_ns;
}

// The ids of one application are pooled, as they would be once it had a name.
void Accuracy::AddRelease(std::span<const collector::CohortResult> results,
                          const Attribution& attribution) {
  for (const collector::CohortResult& result : results) {
    const protocol::ApplicationId& id = result.cohort.application;
    const std::optional<size_t> application = attribution.ApplicationOf(id);
    const std::string name = application ? std::to_string(*application) : protocol::DefaultName(id);
    pooler_.Add(name, result);
    if (application) released_[name] = *application;
  }
  double known_ns = 0;
  for (const auto& [name, application] : released_) known_ns += ns_by_application_[application];
  known_by_period_.push_back(ShareOf(known_ns, total_ns_).value_or(0));
}

std::vector<double> Accuracy::TrueShares(const ProgramKey& first, const ProgramKey& last) const {
  std::vector<double> shares(scenario_->task.layout->slots());
  double total_ns = 0;
  for (auto key = gpu_ns_.lower_bound(first); key != gpu_ns_.lower_bound(last); ++key) {
    const profile::Profile slots = TruthOf(key->first).profile;
    for (size_t slot = 0; slot < slots.size(); ++slot)
      shares[slot] += key->second * static_cast<double>(slots[slot]);
    total_ns += key->second;
  }
  for (double& share : shares)
    share /= std::max(total_ns, 1.0) * static_cast<double>(scenario_->task.layout->mass());
  return shares;
}

EstimateErrors Accuracy::Compare(const collector::Pool& pool,
                                 const std::vector<double>& truth) const {
  const profile::Histogram& time = scenario_->task.layout->Named("time");
  const profile::Histogram& durations = scenario_->task.layout->Named("kernel_duration");
  EstimateErrors errors{.reports = pool.MeasuredBy(time)};
  std::map<std::string, double> true_classes;
  for (const profile::Figure& figure : ClassesOf(time))
    true_classes[figure.name] = figure.Of(time.In(truth));
  for (const auto& [name, share, error] : pool.time_by_class)
    errors.classes.push_back({name, true_classes[name], share, error});
  const collector::Pool shown = WithValidShares(pool, *scenario_->task.layout);
  double class_error = 0;
  for (const collector::Estimate& estimate : shown.time_by_class)
    class_error = std::max(class_error, std::abs(estimate.share - true_classes[estimate.name]));
  if (errors.reports > 0) errors.class_error = class_error;
  const auto worst_bin_of = [&](const profile::Histogram& histogram) {
    double worst = 0;
    for (size_t bin = 0; bin < histogram.size(); ++bin)
      worst = std::max(worst, std::abs(histogram.In(shown.shares)[bin] - histogram.In(truth)[bin]));
    return worst;
  };
  if (pool.MeasuredBy(durations) > 0) errors.duration_error = worst_bin_of(durations);
  if (!pool.time_by_family.empty())
    errors.family_error = worst_bin_of(scenario_->task.layout->Named("family"));
  return errors;
}

void Accuracy::ScoreApplications(const collector::Pools& pools, AccuracyResult& result) const {
  for (const double ns : ns_by_application_)
    result.applications.push_back({.true_share = ShareOf(ns, total_ns_).value_or(0)});
  double weighted_errors = 0;
  double weights = 0;
  double bars_holding = 0;
  double bars = 0;
  for (const collector::Pool& pool : pools.by_name) {
    const auto found = released_.find(pool.name);
    if (found == released_.end()) continue;
    const EstimateErrors errors = Compare(pool, TrueShares({found->second}, {found->second + 1}));
    ApplicationAccuracy& application = result.applications[found->second];
    application = {application.true_share, true, pool.gpu_hours_share, pool.gpu_hours_share_error,
                   errors.class_error.value_or(1)};
    weighted_errors += application.true_share * errors.class_error.value_or(1);
    weights += application.true_share;
    for (const auto& [name, truth, share, error] : errors.classes) {
      bars_holding += std::abs(share - truth) <= error ? 1 : 0;
      ++bars;
    }
  }
  result.application_error = ShareOf(weighted_errors, weights);
  result.application_bars_hold = ShareOf(bars_holding, bars);
}

void Accuracy::ScoreCohorts(const collector::Pools& pools, AccuracyResult& result) const {
  const std::vector<profile::GpuModel>& models = scenario_->models;
  std::vector<double> class_errors;
  for (const collector::Pool& pool : pools.applications) {
    const auto found = released_.find(pool.name);
    if (found == released_.end()) continue;
    const size_t application = found->second;
    const size_t model =
        std::ranges::find(models, pool.gpu, &profile::GpuModel::name) - models.begin();
    const EstimateErrors errors = Compare(
        pool, model < models.size() ? TrueShares({application, model}, {application, model + 1})
                                    : TrueShares({application}, {application + 1}));
    if (!errors.class_error) continue;
    class_errors.push_back(*errors.class_error);
    std::string name = applications_->NameOf(application);
    if (const size_t variation = application / applications_->originals(); variation > 0)
      name += fmt::format(", variation {}", variation);
    result.cohorts.push_back({application, std::move(name), pool.gpu, errors});
  }
  std::ranges::sort(result.cohorts, {}, [](const CohortErrors& cohort) {
    return std::tie(cohort.application, cohort.gpu);
  });
  std::ranges::sort(class_errors);
  if (!class_errors.empty()) result.median_class_error = class_errors[class_errors.size() / 2];
}

AccuracyResult Accuracy::Result() {
  std::vector<ProgramKey> keys;
  for (const auto& [key, ns] : gpu_ns_) keys.push_back(key);
  Prepare(keys);
  const collector::Pools pools = pooler_.Finish();
  AccuracyResult result{.known_by_period = known_by_period_,
                        .fleet = Compare(pools.fleet, TrueShares({}, {applications_->size()}))};
  ScoreApplications(pools, result);
  ScoreCohorts(pools, result);
  return result;
}

}  // namespace penrose::simulation
