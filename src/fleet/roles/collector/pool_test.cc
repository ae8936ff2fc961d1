#include "fleet/roles/collector/pool.h"

#include "fleet/privacy/release_plan.h"
#include "fleet/roles/collector/bound.h"
#include "fleet/roles/collector/results.h"
#include "support/fixtures.h"
#include "support/keys.h"

namespace penrose::collector {
namespace {

// A made-up cohort: `activity` of the period, and in each histogram most weight in bin `peak`. Only
// `with_counters` of its GPUs have a `dram` histogram, and none has any other counter.
struct MadeUpCohort {
  int64_t reports = 0;
  double activity = 1;
  size_t peak = 0;
  double with_counters = 1;

  profile::Profile Sums(const profile::Layout& layout) const {
    profile::Profile sums(layout.slots());
    const auto put = [&](std::string_view name, size_t bin, double share, double of) {
      sums[layout.Named(name).offset + bin] +=
          std::llround(share * test::kMass) * std::llround(of * static_cast<double>(reports));
    };
    put("activity", 0, activity, 1);
    put("activity", 1, 1 - activity, 1);
    for (const char* name : {"time", "kernel_duration", "dram"}) {
      const double of = name == std::string_view("dram") ? with_counters : 1;
      put(name, peak, 0.625, of);
      put(name, peak + 1, 0.25, of);
      put(name, 4, 0.125, of);
    }
    return sums;
  }
};

privacy::ReleasePlan::Sum PlanSumOf(const protocol::TaskParameters& task, int64_t reports,
                                    Random& random) {
  return privacy::PlanRelease(task, 0, {{{privacy::Subcohort{{{1}}}, reports}}}, random).sums.at(0);
}

Pool Finished(const PoolBuilder& builder) {
  return builder.Finish("", "", builder.ActiveTime(), {});
}

Pool PoolOf(const protocol::TaskParameters& task, const std::vector<MadeUpCohort>& cohorts,
            Random& random) {
  PoolBuilder builder(task, privacy::Calibrate(task));
  for (const MadeUpCohort& cohort : cohorts) {
    const auto planned = PlanSumOf(task, cohort.reports, random);
    profile::Profile sums = cohort.Sums(*task.layout);
    std::ranges::transform(sums, planned.fleet.noise, sums.begin(), std::plus());
    builder.Add({1, {{1}}, planned.reports, sums});
  }
  return Finished(builder);
}

void ExpectCoverage(std::string_view layout, const std::vector<MadeUpCohort>& cohorts, int runs) {
  protocol::TaskParameters task{.layout = &profile::Layout::Find(layout)};
  SeededRandom random(1);
  const Pool truth = PoolOf(task, cohorts, random);
  task.guarantee.emplace();
  // Covered, and tried.
  std::map<std::string, std::pair<int, int>> tallies;
  const auto tally = [&](const std::string& what, double found, double error, double expected) {
    tallies[what].first += std::abs(found - expected) <= error ? 1 : 0;
    ++tallies[what].second;
  };
  for (int run = 0; run < runs; ++run) {
    const Pool pool = PoolOf(task, cohorts, random);
    for (const char* name : {"time", "kernel_duration", "dram"}) {
      const profile::Histogram& histogram = task.layout->Named(name);
      for (size_t slot = histogram.offset; slot < histogram.offset + histogram.size(); ++slot) {
        tally(name, pool.shares[slot], pool.errors[slot], truth.shares[slot]);
        if (truth.shares[slot] > 0)
          tally("large shares", pool.shares[slot], pool.errors[slot], truth.shares[slot]);
      }
    }
    for (const FigureGroup& group : kFigureGroups) {
      const std::vector<Estimate>& expected = truth.*group.estimates;
      for (size_t i = 0; i < expected.size(); ++i) {
        const Estimate& found = (pool.*group.estimates).at(i);
        tally(std::string(group.name), found.share, found.error, expected[i].share);
      }
    }
    tally("totals", pool.gpu_hours, pool.gpu_hours_error, truth.gpu_hours);
    tally("totals", static_cast<double>(pool.reports), pool.reports_error,
          static_cast<double>(truth.reports));
    tally("totals", pool.shares[0], pool.errors[0], truth.shares[0]);
    tally("invented", static_cast<double>(pool.measured_by.at("tensor")), 0, 0);
  }
  EXPECT_GE(tallies["invented"].first, runs - 1);
  tallies.erase("invented");
  for (const auto& [what, counts] : tallies) {
    const double coverage = static_cast<double>(counts.first) / counts.second;
    testing::Test::RecordProperty("of " + what, std::to_string(coverage));
    EXPECT_NEAR(coverage, 0.95, 0.02) << what;
  }
}

TEST(ErrorBars, CoverTheTruthInASmallCohort) { ExpectCoverage("compact", {{100}}, 600); }

TEST(ErrorBars, CoverTheTruthWhereHalfMeasuredACounter) {
  ExpectCoverage("full", {{1000, 0.75, 1, 0.5}}, 300);
}

TEST(ErrorBars, CoverTheTruthInAPoolOfUnlikeCohorts) {
  ExpectCoverage("compact", {{200, 1, 0}, {900, 0.25, 2}, {300, 0.5, 1, 0}}, 600);
}

TEST(ErrorBars, CoverTheTruthForAShareOfHours) {
  const protocol::TaskParameters task{.layout = &profile::Layout::Compact(),
                                      .guarantee = protocol::Guarantee()};
  SeededRandom random(1);
  Archive archive{test::NewTask(task)};
  archive.results_of = [&](protocol::Period period) {
    std::vector<CohortResult> results;
    for (const int64_t reports : {600, 200, 200}) {
      profile::Profile sums = MadeUpCohort{reports}.Sums(*task.layout);
      sums[0] += PlanSumOf(task, reports, random).fleet.noise[0];
      results.push_back({period, {{static_cast<uint8_t>(results.size() + 1)}}, reports, sums});
    }
    return results;
  };
  int covered = 0;
  for (int run = 0; run < 600; ++run) {
    const Pool largest = PoolResults(archive, {1}).applications.at(0);
    covered += std::abs(largest.gpu_hours_share - 0.6) <= largest.gpu_hours_share_error ? 1 : 0;
  }
  EXPECT_NEAR(covered / 600.0, 0.95, 0.025);
}

TEST(Pool, AShareOfTracedHoursLeavesOutTheUntraced) {
  Archive archive{test::NewTask({.layout = &profile::Layout::Compact()})};
  archive.results_of = [&](protocol::Period period) {
    const auto cohort = [&](const protocol::ApplicationId& id, int64_t reports) {
      return CohortResult{period, {id}, reports, MadeUpCohort{reports}.Sums(archive.task.layout())};
    };
    return std::vector{cohort(protocol::kUntracedApplication, 600), cohort({1}, 300),
                       cohort({2}, 100)};
  };
  const Results results = PoolResults(archive, {1});
  EXPECT_FALSE(results.by_name.at(0).traced_share);
  EXPECT_DOUBLE_EQ(results.by_name.at(1).gpu_hours_share, 0.3);
  EXPECT_DOUBLE_EQ(results.by_name.at(1).traced_share.value_or(Estimate()).share, 0.75);
}

// A thousand cohorts that are barely active, whose noised hours are often below zero, against one
// that has as many hours as all of them.
TEST(Pool, SmallCohortsCountByTheirHoursAndNoMore) {
  const protocol::TaskParameters task{.layout = &profile::Layout::Compact(),
                                      .guarantee = protocol::Guarantee()};
  std::vector<MadeUpCohort> cohorts(1000, {100, 0.03125, 0});
  cohorts.push_back({3125, 1, 2});
  SeededRandom random(1);
  EXPECT_NEAR(PoolOf(task, cohorts, random).time_by_class.at(2).share, 0.625 / 2, 0.03);
}

TEST(Pool, PressuresAreThoseOfTheBins) {
  const protocol::TaskParameters task{.layout = &profile::Layout::Compact()};
  PoolBuilder builder(task, privacy::Calibrate(task));
  builder.Add({1, {{1}}, 100, MadeUpCohort{100, 1, 2}.Sums(*task.layout)});
  std::map<std::string, double> found;
  const Pool pool = Finished(builder);
  for (const Estimate& pressure : pool.pressures) found[pressure.name] = pressure.share;
  EXPECT_EQ(found.size(), 4);
  EXPECT_EQ(found.at("idle") + found.at("transfers"), 0);
  EXPECT_DOUBLE_EQ(found.at("short_launches"), 0.625);
  EXPECT_NEAR(found.at("dram"), (0.625 * 0.5) + (0.25 * 0.7) + (0.125 * 0.9), 1e-12);
}

TEST(Bound, WaitingComesFirstAndNoCounterIsTakenForZero) {
  const auto kind = [](const std::vector<Estimate>& pressures) {
    return NameOf(BoundOf(pressures).kind);
  };
  EXPECT_EQ(kind({{"idle", 0.6}, {"short_launches", 0.9}, {"dram", 0.8}}), "launch");
  EXPECT_EQ(kind({{"idle", 0.6}, {"short_launches", 0.1}}), "host");
  EXPECT_EQ(kind({{"idle", 0.2}, {"transfers", 0.4}}), "transfer");
  EXPECT_EQ(kind({{"idle", 0.2}, {"dram", 0.7}, {"tensor", 0.5}}), "memory");
  EXPECT_EQ(kind({{"dram", 0.3}, {"tensor", 0.5}}), "tensor");
  EXPECT_EQ(kind({{"dram", 0.3}, {"tensor", 0.1}}), "neither");
  EXPECT_EQ(kind({{"dram", 0.3}}), "unmeasured");
  EXPECT_EQ(kind({{"idle", 0.6}}), "unmeasured");
  EXPECT_EQ(kind({}), "unmeasured");
}

TEST(Bound, IsUncertainWhereAnErrorBarCrossesALine) {
  using Pressures = std::vector<Estimate>;
  const auto is_certain = [](Pressures pressures) {
    pressures.insert(pressures.end(), {{"transfers", 0}, {"short_launches", 1}});
    return BoundOf(pressures).is_certain;
  };
  EXPECT_TRUE(is_certain({{"idle", 0}, {"dram", 0.7, 0.05}, {"tensor", 0.5, 0.05}}));
  EXPECT_FALSE(is_certain({{"idle", 0}, {"dram", 0.58, 0.05}, {"tensor", 0.5, 0.05}}));
  EXPECT_FALSE(is_certain({{"idle", 0}, {"dram", 0.5}, {"tensor", 0.5}}));
  EXPECT_FALSE(is_certain({{"idle", 0.48, 0.05}, {"dram", 0.9}, {"tensor", 0.1}}));
  // Or where what was not measured could change it.
  EXPECT_TRUE(is_certain({{"idle", 0.9}}));
  EXPECT_FALSE(is_certain({{"idle", 0}, {"dram", 0.7}}));
  EXPECT_FALSE(is_certain({{"dram", 0.7}, {"tensor", 0.1}}));
}

TEST(Pool, TheConfidentialShareCountsIdleGpusLikeBusyOnes) {
  const protocol::TaskParameters task{.layout = &profile::Layout::Compact()};
  PoolBuilder builder(task, privacy::Calibrate(task));
  builder.Add({1, {{1}}, 100, MadeUpCohort{100}.Sums(*task.layout)});
  EXPECT_FALSE(ConfidentialShare(Finished(builder), *task.layout));
  for (const auto& [cohort, is_on] : {std::pair(MadeUpCohort{100}, 1), {MadeUpCohort{300, 0}, 0}}) {
    profile::Profile sums = cohort.Sums(*task.layout);
    sums[task.layout->Named("confidential_mode").offset + is_on] = cohort.reports * test::kMass;
    builder.Add({1, {{1}}, cohort.reports, sums});
  }
  EXPECT_EQ(ConfidentialShare(Finished(builder), *task.layout).value_or(Estimate()).share, 0.25);
}

TEST(ErrorBars, RecordingsWithoutDurationsGiveNoTime) {
  const protocol::TaskParameters task{.layout = &profile::Layout::Compact(),
                                      .guarantee = protocol::Guarantee()};
  PoolBuilder builder(task, privacy::Calibrate(task));
  profile::Profile sums(task.layout->slots(), test::kMass);
  sums[0] = 500 * test::kMass;
  builder.Add({1, {{1}}, 500, sums});
  EXPECT_EQ(Finished(builder).measured_by.at("time"), 0);
}

TEST(ErrorBars, NorDoThoseThatAreTooFewToShowInAnyOnePeriod) {
  const protocol::TaskParameters task{.layout = &profile::Layout::Compact(),
                                      .guarantee = protocol::Guarantee()};
  PoolBuilder builder(task, privacy::Calibrate(task));
  profile::Profile sums(task.layout->slots());
  sums[0] = 60 * test::kMass;
  for (protocol::Period period = 0; period < 5; ++period) builder.Add({period, {{1}}, 60, sums});
  EXPECT_EQ(Finished(builder).measured_by.at("time"), 0);
}

}  // namespace
}  // namespace penrose::collector
