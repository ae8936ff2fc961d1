#pragma once

#include "fleet/roles/collector/pool.h"

// Noise takes small shares below zero. People are shown shares that could be true instead. Those
// are nearer to the truth, but biased, so they should not be added or averaged.
namespace penrose::collector {

// No share is below 0 or above 1, and a histogram's still add up to 1; the families' to at most 1.
Pool WithValidShares(Pool pool, const profile::Layout& layout);

// The nearest shares that are not negative and add up to 1. `shares` must add up to 1 too.
void ProjectOntoSimplex(std::span<double> shares);

// The posterior means of an application's noisy classes, if applications are spread around the
// fleet's classes by a Dirichlet distribution of that dispersion. So a class that the fleet hardly
// has needs more evidence than a common one, and the noise's excess goes where the error is
// largest. Every error must be above 0.
std::vector<double> LikeliestClasses(std::span<const Estimate> application,
                                     std::span<const Estimate> fleet, double dispersion);

}  // namespace penrose::collector
