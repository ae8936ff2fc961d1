#include "fleet/privacy/release_plan.h"

namespace penrose::privacy {
namespace {

using profile::GpuModel;
using protocol::Cohort;
using protocol::kLadder;
using protocol::Level;

using Subcohorts = std::vector<Subcohort>;
using Cohorts = std::map<Cohort, Subcohorts>;

bool Passes(const CountTest& test, int64_t min_cohort, int64_t reports, int64_t noised) {
  return reports >= min_cohort && noised >= test.threshold;
}

void Append(const Subcohorts& more, Subcohorts& subcohorts) {
  subcohorts.insert(subcohorts.end(), more.begin(), more.end());
}

class Planner {
 public:
  Planner(const protocol::TaskParameters& task, const Counts& counts, Random& random,
          int64_t max_cohorts)
      : task_(&task),
        noise_(Calibrate(task)),
        gaussian_(random),
        reports_(&counts.reports),
        room_(max_cohorts),
        plan_{.left = {.unreleased = counts.unreleased}} {}

  ReleasePlan Plan(protocol::Period period) && {
    Cohorts on_one_model;
    for (const auto& [subcohort, reports] : *reports_) {
      if (subcohort.level > 0) {
        waiting_.at(subcohort.level)[subcohort.cohort].push_back(subcohort);
      } else if (subcohort.cohort.application == protocol::kOtherApplication) {
        unnamed_.push_back(subcohort);
      } else {
        on_one_model[subcohort.cohort].push_back(subcohort);
      }
    }
    TestOnOneModel(on_one_model);
    for (Level level = 0; level <= protocol::kLastLevel; ++level) {
      if (kLadder.at(level).LastOf(period) == period) {
        CloseBucket(level);
      } else {
        KeepWaiting(level);
      }
    }
    PoolUnnamed();
    std::ranges::sort(plan_.sums, {},
                      [](const ReleasePlan::Sum& sum) { return std::pair(sum.level, sum.cohort); });
    for (ReleasePlan::Sum& sum : plan_.sums) DrawNoise(sum);
    return std::move(plan_);
  }

 private:
  struct Outcome {
    int64_t noised = 0;
    bool has_passed = false;
  };

  int64_t ReportsIn(const Subcohorts& subcohorts) const {
    int64_t reports = 0;
    for (const Subcohort& subcohort : subcohorts) reports += reports_->at(subcohort);
    return reports;
  }

  std::map<Cohort, Outcome> TestAll(const Cohorts& cohorts, const CountTest& test) {
    std::map<Cohort, Outcome> outcomes;
    std::vector<std::pair<int64_t, Cohort>> passed;
    for (const auto& [cohort, subcohorts] : cohorts) {
      const int64_t reports = ReportsIn(subcohorts);
      const int64_t noised = outcomes[cohort].noised = reports + gaussian_.Draw(test.sigma);
      if (Passes(test, task_->min_cohort, reports, noised)) passed.emplace_back(noised, cohort);
    }
    std::ranges::sort(passed, std::greater());
    passed.resize(std::min(std::ssize(passed), room_));
    room_ -= std::ssize(passed);
    for (const auto& [noised, cohort] : passed) outcomes[cohort].has_passed = true;
    return outcomes;
  }

  // Releases a cohort that has passed under its own name.
  ReleasePlan::Sum& Release(const Cohort& cohort, Level level, int64_t noised,
                            const Subcohorts& subcohorts) {
    ReleasePlan::Sum& sum =
        plan_.sums.emplace_back(ReleasePlan::Sum{cohort, level, noised, noised});
    const bool is_named = task_->has_ladder() && !protocol::IsReserved(cohort.application);
    if (is_named) sum.application.subcohorts = subcohorts;
    if (is_named && level < protocol::kLastLevel)
      plan_.left.unreleased[{cohort.application, protocol::kLastLevel}].was_named = true;
    if (level == 0)
      Append(subcohorts,
             is_named && noised < noise_.detail_threshold ? unnamed_ : sum.fleet.subcohorts);
    return sum;
  }

  void TestOnOneModel(const Cohorts& cohorts) {
    for (const auto& [cohort, outcome] : TestAll(cohorts, noise_.on_one_model)) {
      const Subcohorts& subcohorts = cohorts.at(cohort);
      if (outcome.has_passed) {
        Release(cohort, 0, outcome.noised, subcohorts);
      } else if (task_->has_ladder() && !protocol::IsReserved(cohort.application)) {
        Append(subcohorts, waiting_[0][{cohort.application, GpuModel::Any()}]);
      } else {
        Append(subcohorts, unnamed_);
      }
    }
  }

  // Tests each application on all models. What fails moves up a level, or is dropped.
  void CloseBucket(Level level) {
    Cohorts& cohorts = waiting_.at(level);
    for (const auto& [key, unreleased] : plan_.left.unreleased) {
      if (key.second == level) cohorts[{key.first, GpuModel::Any()}];
    }
    for (const auto& [cohort, outcome] : TestAll(cohorts, noise_.on_all_models.at(level))) {
      const Subcohorts& subcohorts = cohorts.at(cohort);
      const Unreleased rest =
          level == 0 ? Unreleased{outcome.noised} : TakeUnreleased(cohort.application, level);
      if (outcome.has_passed) {
        Release(cohort, level, outcome.noised, subcohorts).stands_for = rest.reports;
      } else if (level == 0) {
        Append(subcohorts, unnamed_);
      } else if (rest.was_named && rest.reports >= noise_.threshold()) {
        plan_.sums.push_back({cohort, level, rest.reports, rest.reports});
      }
      if (level == protocol::kLastLevel) continue;
      Unreleased& above = plan_.left.unreleased[{cohort.application, level + 1}];
      above.periods += kLadder.at(level).periods;
      if (outcome.has_passed) continue;
      above.reports += rest.reports;
      for (const Subcohort& subcohort : subcohorts) {
        if (subcohort.reach > level) waiting_.at(level + 1)[cohort].push_back(subcohort);
      }
    }
  }

  // A period in which the application had no report gets its noise now. Otherwise the count's
  // spread would show in how many periods it had any.
  Unreleased TakeUnreleased(const protocol::ApplicationId& application, Level level) {
    Unreleased unreleased = plan_.left.unreleased[{application, level}];
    plan_.left.unreleased.erase({application, level});
    for (; unreleased.periods < kLadder.at(level).periods; ++unreleased.periods)
      unreleased.reports += gaussian_.Draw(noise_.on_all_models[0].sigma);
    return unreleased;
  }

  void KeepWaiting(Level level) {
    for (const auto& [cohort, subcohorts] : waiting_.at(level)) {
      for (const Subcohort& subcohort : subcohorts) {
        const Subcohort next{cohort, subcohort.reach, level};
        plan_.carried[next].push_back(subcohort);
        plan_.left.reports[next] += reports_->at(subcohort);
      }
    }
  }

  // Releases the fleet parts of each cohort that passes. Returns those of the others.
  Subcohorts ReleaseFleetParts(const Cohorts& cohorts, const CountTest& test) {
    Subcohorts rest;
    for (const auto& [cohort, subcohorts] : cohorts) {
      if (const auto noised =
              ApplyTest(test, task_->min_cohort, ReportsIn(subcohorts), gaussian_)) {
        Release(cohort, 0, *noised, subcohorts);
      } else {
        Append(subcohorts, rest);
      }
    }
    return rest;
  }

  void PoolUnnamed() {
    Cohorts on_one_model;
    Subcohorts rest;
    for (const Subcohort& subcohort : unnamed_) {
      if (task_->has_ladder() && protocol::IsTraced(subcohort.cohort.application)) {
        on_one_model[{protocol::kOtherApplication, subcohort.cohort.gpu}].push_back(subcohort);
      } else {
        rest.push_back(subcohort);
      }
    }
    Append(ReleaseFleetParts(on_one_model, noise_.other_on_one_model), rest);
    Cohorts pools;
    for (const Subcohort& subcohort : rest) {
      const protocol::ApplicationId& id = subcohort.cohort.application;
      pools[{protocol::IsTraced(id) ? protocol::kOtherApplication : id, GpuModel::Any()}].push_back(
          subcohort);
    }
    plan_.withheld_reports = ReportsIn(ReleaseFleetParts(pools, noise_.pool));
  }

  void DrawNoise(ReleasePlan::Sum& sum) {
    for (const protocol::Part part : task_->parts()) {
      if (!sum[part].subcohorts.empty())
        sum[part].noise = DrawSlotNoise(*task_, noise_, part, sum.level, gaussian_);
    }
  }

  const protocol::TaskParameters* task_;
  Noise noise_;
  DiscreteGaussian gaussian_;
  const std::map<Subcohort, int64_t>* reports_;
  // How many more cohorts may be released under their own name.
  int64_t room_;
  ReleasePlan plan_;
  // By level: the application parts that wait for its test.
  std::array<Cohorts, kLadder.size()> waiting_;
  // The fleet parts that get no sum under their own name.
  Subcohorts unnamed_;
};

}  // namespace

std::optional<int64_t> ApplyTest(const CountTest& test, int64_t min_cohort, int64_t reports,
                                 DiscreteGaussian& gaussian) {
  const int64_t noised = reports + gaussian.Draw(test.sigma);
  return Passes(test, min_cohort, reports, noised) ? std::optional(noised) : std::nullopt;
}

profile::Profile DrawSlotNoise(const protocol::TaskParameters& task, const Noise& noise,
                               protocol::Part part, Level level, DiscreteGaussian& gaussian) {
  profile::Profile slots;
  for (const profile::Histogram& histogram : task.LayoutOf(part).histograms()) {
    const int64_t sigma = noise.OwnSigmaOf(histogram, part, level);
    for (size_t bin = 0; bin < histogram.size(); ++bin) slots.push_back(gaussian.Draw(sigma));
  }
  return slots;
}

ReleasePlan PlanRelease(const protocol::TaskParameters& task, protocol::Period period,
                        const Counts& counts, Random& random, int64_t max_cohorts) {
  return Planner(task, counts, random, max_cohorts).Plan(period);
}

}  // namespace penrose::privacy
