#include "fleet/simulation/accuracy.h"

#include "common/base/parallel.h"

namespace penrose::simulation {

Accuracy::Accuracy(const Scenario& scenario, const Applications& applications)
    : scenario_(&scenario),
      applications_(&applications),
      empty_(scenario.task, privacy::Calibrate(scenario.task)),
      fleet_(empty_) {}

void Accuracy::Prepare(const std::vector<ProgramKey>& keys) {
  std::vector<std::pair<const ProgramKey, profile::Observation>*> missing;
  for (const ProgramKey& key : keys) {
    if (const auto [place, is_new] = truths_.try_emplace(key); is_new) missing.push_back(&*place);
  }
  ParallelFor(missing.size(), [&](size_t i) {
    missing[i]->second =
        applications_->ReplayOf(missing[i]->first).ObserveOneIteration(scenario_->task);
  });
}

void Accuracy::AddRelease(std::span<const collector::CohortResult> results) {
  for (const collector::CohortResult& result : results) {
    fleet_.Add(result);
    cohorts_.try_emplace(result.cohort, empty_).first->second.Add(result);
  }
}

std::vector<double> Accuracy::TrueShares(const ProgramKey& first, const ProgramKey& last) const {
  std::vector<double> shares(scenario_->task.layout->slots());
  double total_ns = 0;
  for (auto key = gpu_ns_.lower_bound(first); key != gpu_ns_.lower_bound(last); ++key) {
    const profile::Profile& slots = TruthOf(key->first).profile;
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
  double class_error = 0;
  for (const auto& [name, share, error] : pool.time_by_class) {
    errors.classes.push_back({name, true_classes[name], share, error});
    class_error = std::max(class_error, std::abs(share - true_classes[name]));
  }
  double duration_error = 0;
  for (size_t bin = 0; bin < durations.size(); ++bin)
    duration_error = std::max(duration_error,
                              std::abs(durations.In(pool.shares)[bin] - durations.In(truth)[bin]));
  if (errors.reports > 0) {
    errors.class_error = class_error;
    errors.duration_error = duration_error;
  }
  return errors;
}

AccuracyResult Accuracy::Result(const Attribution& attribution) {
  std::vector<ProgramKey> keys;
  for (const auto& [key, ns] : gpu_ns_) keys.push_back(key);
  Prepare(keys);

  AccuracyResult result{
      .fleet = Compare(fleet_.Finish("", ""), TrueShares({}, {applications_->size()}))};
  std::vector<double> class_errors;
  for (const auto& [cohort, pool] : cohorts_) {
    const std::optional<size_t> application = attribution.ApplicationOf(cohort.application);
    if (!application) continue;
    const size_t model =
        std::ranges::find(scenario_->models, cohort.gpu) - scenario_->models.begin();
    const EstimateErrors errors =
        Compare(pool.Finish("", ""), TrueShares({*application, model}, {*application, model + 1}));
    if (!errors.class_error) continue;
    class_errors.push_back(*errors.class_error);
    result.cohorts.push_back({*application, std::string(cohort.gpu.name()), errors});
  }
  std::ranges::sort(class_errors);
  if (!class_errors.empty()) result.median_class_error = class_errors[class_errors.size() / 2];
  return result;
}

}  // namespace penrose::simulation
