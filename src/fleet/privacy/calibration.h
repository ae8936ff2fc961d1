#pragma once

#include "fleet/protocol/task.h"

// From a task's epsilon and delta to its noise, and back. docs/auditor/noise.md has the argument.
namespace penrose::privacy {

// What releases disclose of one GPU: `delta`-approximate `rho`-zCDP (Bun and Steinke, 2016). Both
// add up over periods.
struct Loss {
  double rho = 0;
  double delta = 0;

  Loss Times(int64_t periods) const;
  // The same as (epsilon, delta)-differential privacy, for `extra_delta` more of delta.
  protocol::Guarantee ToGuarantee(double extra_delta) const;
};

// All but the threshold and the mass are zero for a task without noise.
struct Noise {
  // Of each slot, in the slots' units.
  int64_t slot_sigma = 0;
  // Of a cohort's number of reports.
  int64_t count_sigma = 0;
  // By how much that noised number must pass k.
  int64_t margin = 0;
  // k and the margin together.
  int64_t threshold = 0;
  // Of one period.
  Loss loss;
  // The layout's: the slots' units in one report.
  int64_t mass = 1;

  bool is_on() const { return slot_sigma > 0; }
  double SigmaInReports() const;
  // The 95% half-width of a small share in a sum of so many reports.
  double ErrorAt(double reports) const;
};

// The half-width of a normal distribution's central 95%, in standard deviations.
constexpr double kZ95 = 1.959964;

Noise Calibrate(const protocol::TaskParameters& task);

// What holds for all of one GPU's reports over so long. Empty for a task without noise.
std::optional<protocol::Guarantee> GuaranteeOver(const protocol::TaskParameters& task,
                                                 int64_t seconds);

}  // namespace penrose::privacy
