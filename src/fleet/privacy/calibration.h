#pragma once

#include "fleet/protocol/release.h"

// From a task's epsilon and delta to its noise, and back. docs/auditor/noise.md has the argument.
namespace penrose::privacy {

// What releases disclose of one GPU: `delta`-approximate `rho`-zCDP (Bun and Steinke, 2016). Both
// add up over releases.
struct Loss {
  double rho = 0;
  double delta = 0;

  Loss Times(int64_t periods) const;
  // The same as (epsilon, delta)-differential privacy, for `extra_delta` more of delta.
  protocol::Guarantee ToGuarantee(double extra_delta) const;
};

// A cohort is released if it has k reports, and their number with this noise reaches the threshold.
struct CountTest {
  int64_t sigma = 0;
  int64_t threshold = 0;
};

// In a task without noise every sigma is zero, and every threshold is k.
struct Noise {
  // Of an application, or of the idle or the untraced GPUs, on one GPU model.
  CountTest on_one_model;
  // Of an application on all models, by level. Without a ladder, it is as the first.
  std::array<CountTest, protocol::kLadder.size()> on_all_models;
  // Of `other` on one model; and of `other`, `idle` or `untraced` on all.
  CountTest other_on_one_model;
  CountTest pool;
  // The noised count from which an application's fleet parts are worth a sum of their own.
  int64_t detail_threshold = 0;

  // Of a slot whose histogram has a budget of 1, in the slots' units. Application parts get the
  // second below the last level: those sums are many, and must fit into a month's budget.
  int64_t slot_sigma = 0;
  int64_t early_slot_sigma = 0;
  // The aggregator adds that much to the slots, and so does a helper: each must be enough alone.
  int64_t parties = 1;
  // Of one report.
  Loss loss;

  bool is_on() const { return slot_sigma > 0; }
  // The number of reports in one period at which an application appears half of the time.
  int64_t threshold() const { return on_all_models[0].threshold; }
  // The test that gave a released sum its count.
  const CountTest& TestOf(const protocol::Cohort& cohort, protocol::Level level) const;
  // What one party adds to each slot of a histogram.
  int64_t OwnSigmaOf(const profile::Histogram& histogram, protocol::Part part,
                     protocol::Level level) const;
  // What all have added to it: in the fleet part, and in the application part.
  int64_t SigmaOf(const profile::Histogram& histogram) const;
  int64_t SigmaOf(const profile::Histogram& histogram, protocol::Level level) const;
};

// The half-width of a normal distribution's central 95%, in standard deviations.
constexpr double kZ95 = 1.959964;

Noise Calibrate(const protocol::TaskParameters& task);

// The noise, counted in reports, on each slot of an application's "time" in one period's sum.
double ClassSigmaOf(const protocol::TaskParameters& task);

// The most that so many reports of one GPU, within so many consecutive periods, can cost under any
// catalog. Zero for a task without noise.
Loss LossOf(const protocol::TaskParameters& task, int64_t reports, int64_t periods);

// What holds for all of one GPU's reports over so long. Empty for a task without noise.
std::optional<protocol::Guarantee> GuaranteeOver(const protocol::TaskParameters& task,
                                                 int64_t seconds);

}  // namespace penrose::privacy
