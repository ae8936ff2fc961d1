#include "fleet/privacy/reach.h"

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <cmath>
#include <set>

#include "fleet/privacy/cohorts.h"
#include "support/keys.h"

namespace penrose::privacy {
namespace {

using protocol::kLadder;
using protocol::Level;
using protocol::Period;

// One GPU's reports, with the agent's rule applied to each.
struct Gpu {
  std::vector<CarriedReport> reports;

  Level Report(Period period, const profile::Fingerprint& fingerprint) {
    const Level reach = ReachOf(period, fingerprint, reports);
    if (reach > 0) reports.push_back({period, reach, fingerprint});
    return reach;
  }
};

TEST(Reach, NoRunOfPeriodsHasTooManyCarriedReportsOrTwoOfOneApplication) {
  EXPECT_TRUE(rc::check([](const std::vector<uint8_t>& applications) {
    Gpu gpu;
    for (Period period = 0; period < std::ssize(applications); ++period)
      gpu.Report(period, test::FingerprintOf(applications[period] % 6));
    RC_ASSERT(gpu.reports.empty() == applications.empty());
    for (const CarriedReport& first : gpu.reports) {
      for (Level level = 1; level <= first.reach; ++level) {
        std::set<profile::Fingerprint> seen;
        for (const auto& [period, reach, fingerprint] : gpu.reports) {
          if (reach >= level && period >= first.period &&
              period < first.period + kLadder.at(level).periods)
            RC_ASSERT(seen.insert(fingerprint).second);
        }
        RC_ASSERT(std::ssize(seen) <= kLadder.at(level).most_reports);
      }
    }
  }));
}

TEST(Reach, RunsThatMatchOneEntryButNotEachOtherAreOneApplication) {
  Gpu gpu;
  EXPECT_EQ(gpu.Report(10, test::Altered(test::FingerprintOf(1), 0, 100)), 2);
  EXPECT_EQ(gpu.Report(11, test::Altered(test::FingerprintOf(1), 100, 100)), 0);
  EXPECT_EQ(gpu.Report(9, test::FingerprintOf(1)), 0);
  EXPECT_EQ(gpu.Report(16, test::FingerprintOf(1)), 1);
  EXPECT_EQ(gpu.Report(17, profile::Fingerprint()), 0);
}

// How many releases and discoveries a year brings. Without noise, only k and the rule protect them.
int64_t AppearancesOfEightGpus(const protocol::TaskParameters& task, bool applies_rule) {
  SeededRandom random(1);
  std::array<Gpu, 8> gpus;
  const CatalogMatcher empty({}, {});
  Counts counts;
  UnmatchedCounts unmatched;
  int64_t appearances = 0;
  for (Period day = 0; day < 365; ++day) {
    for (Gpu& gpu : gpus) {
      const Level reach =
          applies_rule ? gpu.Report(day, test::FingerprintOf(1)) : protocol::kLastLevel;
      ++counts.reports[{{{1}}, reach}];
      empty.Assign(test::FingerprintOf(1), {}, reach, 1, unmatched);
    }
    UnmatchedCounts ending;
    for (size_t level = 0; level < kLadder.size(); ++level) {
      if (kLadder.at(level).LastOf(day) == day) ending.at(level).swap(unmatched.at(level));
    }
    const ReleasePlan plan = PlanRelease(task, day, counts, random);
    appearances +=
        std::ssize(plan.sums) + std::ssize(DiscoverApplications(ending, empty, task, random));
    counts = plan.left;
  }
  return appearances;
}

TEST(Reach, EightGpusThatRunOneApplicationForAYearNeverGetItReleased) {
  for (const protocol::TaskParameters& task :
       {protocol::TaskParameters(), protocol::TaskParameters{.guarantee = protocol::Guarantee()}}) {
    EXPECT_EQ(AppearancesOfEightGpus(task, true), 0);
    EXPECT_GT(AppearancesOfEightGpus(task, false), 10);
  }
}

// The collector knows all other reports, and wrote the catalog. The target GPU spends a month on
// programs of one class, or on programs of another. Its programs are all unlike, but the catalog
// merges them: into one application in the first case, and into a second in the other. Other GPUs
// fill each application's 30-day sum, and the fleet's daily ones.
class MonthOfOneGpu {
 public:
  explicit MonthOfOneGpu(bool applies_rule) {
    Gpu gpu;
    for (Period day = 0; day < 30; ++day)
      reaches_.push_back(applies_rule ? gpu.Report(day, test::FingerprintOf(day))
                                      : protocol::kLastLevel);
  }

  // The log-likelihood ratio of the first case to the second, given the releases.
  double Observe(uint8_t truth, Random& random) const {
    Counts counts;
    double ratio = 0;
    for (Period day = 0; day < 30; ++day) {
      counts.reports[{{protocol::kOtherApplication}}] = 5000;
      // Too few for a bucket of six days, and enough for one of thirty.
      for (const uint8_t application : kCases)
        counts.reports[{{{application}}, 2}] = kOthersEachDay;
      ++counts.reports[{{{truth}}, reaches_[day]}];
      const ReleasePlan plan = PlanRelease(task, day, counts, random);
      for (const ReleasePlan::Sum& sum : plan.sums) ratio += RatioOf(sum, truth);
      counts = plan.left;
    }
    return ratio;
  }

  const protocol::TaskParameters task{.guarantee = protocol::Guarantee{1, 1e-6}};

 private:
  static constexpr std::array<uint8_t, 2> kCases = {1, 2};
  static constexpr int64_t kOthersEachDay = 12;

  // For a value that has `change` more in one case only: +1 for the first, -1 for the second.
  static double RatioOfValue(int sign, bool is_there, int64_t change, int64_t noise,
                             int64_t sigma) {
    const auto shift = static_cast<double>(change);
    const double seen = static_cast<double>(noise) + (is_there ? shift : 0);
    return sign * shift * (seen - (shift / 2)) / std::pow(static_cast<double>(sigma), 2);
  }

  double RatioOf(const ReleasePlan::Sum& sum, uint8_t truth) const {
    double ratio = 0;
    if (sum.level == protocol::kLastLevel && !sum.application.noise.empty()) {
      const uint8_t application = sum.cohort.application[0];
      const int sign = application == 1 ? 1 : -1;
      const int64_t own = std::ranges::count(reaches_, protocol::kLastLevel);
      const bool is_there = application == truth;
      for (const profile::Histogram& histogram : task.layout->application_part()->histograms()) {
        ratio += RatioOfValue(sign, is_there, own * histogram.mass,
                              sum.application.noise[histogram.offset],
                              noise_.SigmaOf(histogram, sum.level));
      }
      return ratio + RatioOfValue(sign, is_there, own,
                                  sum.reports - (30 * kOthersEachDay) - (is_there ? own : 0),
                                  noise_.on_all_models[2].sigma);
    }
    if (sum.fleet.noise.empty()) return 0;
    for (const profile::Histogram& histogram : task.layout->histograms()) {
      for (const uint8_t world : kCases) {
        ratio +=
            RatioOfValue(world == 1 ? 1 : -1, world == truth, histogram.mass,
                         sum.fleet.noise[histogram.offset + world - 1], noise_.SigmaOf(histogram));
      }
    }
    return ratio;
  }

  Noise noise_ = Calibrate(task);
  std::vector<Level> reaches_;
};

TEST(Reach, AnAttackOnOneGpusMonthDoesNoBetterThanStatedUnlessTheCapIsRemoved) {
  constexpr int kTrials = 200;
  const auto rate_of_right_guesses = [](const MonthOfOneGpu& month) {
    SeededRandom random(1);
    int right = 0;
    for (int trial = 0; trial < kTrials; ++trial) {
      const uint8_t truth = trial % 2 == 0 ? 1 : 2;
      if ((month.Observe(truth, random) > 0) == (truth == 1)) ++right;
    }
    return static_cast<double>(right) / kTrials;
  };
  const MonthOfOneGpu capped(true);
  // The best rate against a Gaussian mechanism of that rho.
  const double allowed = std::erfc(-std::sqrt(LossOf(capped.task, 30, 30).rho) / 2) / 2;
  const double bound = allowed + (3 * std::sqrt(allowed * (1 - allowed) / kTrials));
  const double with_cap = rate_of_right_guesses(capped);
  const double without_cap = rate_of_right_guesses(MonthOfOneGpu(false));
  RecordProperty("rates",
                 fmt::format("allowed {}, with {}, without {}", allowed, with_cap, without_cap));
  EXPECT_GT(with_cap, 0.6);
  EXPECT_LE(with_cap, bound);
  EXPECT_GT(without_cap, bound);
}

}  // namespace
}  // namespace penrose::privacy
