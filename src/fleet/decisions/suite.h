#pragma once

#include "fleet/roles/collector/pool.h"

// How well a benchmark suite stands for a fleet. docs/designer/decisions.md has the method.
namespace penrose::decisions {

// The suite against the fleet, by class or by family.
struct Match {
  // The share of the fleet's time that the suite leaves unmatched: with its best weights, and with
  // equal ones.
  double unmatched = 0;
  double unmatched_if_equal = 0;
  // What stands out in the fleet and is in no trace, the largest first.
  std::vector<collector::Estimate> lacking;
};

struct SuiteFit {
  // For each trace. They add up to 1.
  std::vector<double> weights;
  Match classes;
  // Empty if the fleet has no families.
  std::optional<Match> families;
};

// `fleet` has unbiased shares and kernel times, and so has each of the traces, of which there is at
// least one.
SuiteFit FitSuite(const collector::Pool& fleet, std::span<const profile::Profile> traces,
                  const profile::Layout& layout);

}  // namespace penrose::decisions
