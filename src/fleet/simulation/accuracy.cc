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

Json Accuracy::Compare(const collector::Pool& pool, const std::vector<double>& truth) const {
  const profile::Histogram& time = scenario_->task.layout->Named("time");
  const profile::Histogram& durations = scenario_->task.layout->Named("kernel_duration");
  const int64_t reports = pool.MeasuredBy(time);
  std::map<std::string, double> true_classes;
  for (const profile::Figure& figure : ClassesOf(time))
    true_classes[figure.name] = figure.Of(time.In(truth));
  Json classes = Json::array();
  double class_error = 0;
  for (const auto& [name, share, error] : pool.time_by_class) {
    classes.push_back(
        {{"class", name}, {"truth", true_classes[name]}, {"share", share}, {"error", error}});
    class_error = std::max(class_error, std::abs(share - true_classes[name]));
  }
  double duration_error = 0;
  for (size_t bin = 0; bin < durations.size(); ++bin)
    duration_error = std::max(duration_error,
                              std::abs(durations.In(pool.shares)[bin] - durations.In(truth)[bin]));
  return {{"reports", reports},
          {"class_error", reports > 0 ? Json(class_error) : Json()},
          {"duration_error", reports > 0 ? Json(duration_error) : Json()},
          {"classes", classes}};
}

Json Accuracy::ToJson(const Attribution& attribution) {
  std::vector<ProgramKey> keys;
  for (const auto& [key, ns] : gpu_ns_) keys.push_back(key);
  Prepare(keys);

  Json cohorts = Json::array();
  std::vector<double> errors;
  for (const auto& [cohort, pool] : cohorts_) {
    const std::optional<size_t> application = attribution.ApplicationOf(cohort.application);
    if (!application) continue;
    const size_t model =
        std::ranges::find(scenario_->models, cohort.gpu) - scenario_->models.begin();
    const Json row =
        Compare(pool.Finish("", ""), TrueShares({*application, model}, {*application, model + 1}));
    if (row["class_error"].is_null()) continue;
    errors.push_back(row["class_error"]);
    cohorts.push_back({{"application", *application},
                       {"gpu", cohort.gpu.name()},
                       {"reports", row["reports"]},
                       {"class_error", row["class_error"]},
                       {"duration_error", row["duration_error"]}});
  }
  std::ranges::sort(errors);
  return {{"fleet", Compare(fleet_.Finish("", ""), TrueShares({}, {applications_->size()}))},
          {"median_class_error", errors.empty() ? Json() : Json(errors[errors.size() / 2])},
          {"cohorts", cohorts}};
}

}  // namespace penrose::simulation
