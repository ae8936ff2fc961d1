#pragma once

#include "analyze/gathering.h"
#include "analyze/survey.h"
#include "analyze/sweep_result.h"

namespace penrose::analyze {

// All that is known of some traces.
struct Analysis {
  std::unique_ptr<Gathered> gathered;
  Model model;
  std::vector<Baseline> baselines;
  std::vector<Step> steps;
  SweepResult sweep;
};

// Reads the traces in shards, spools their events, and sweeps those in slices of time. Only the
// root gets the result.
std::optional<Analysis> Analyze(const std::vector<std::string>& arguments, const Options& options,
                                Team& team);

}  // namespace penrose::analyze
