#pragma once

#include "common/base/random.h"
#include "fleet/profile/layout.h"

namespace penrose::profile {

// Rounds each slot to a multiple of 1 / `steps` of the mass, up or down at random, so that its
// expectation stays as it was. Histograms that had one total still do, and a whole mass stays
// whole.
Profile RoundToSteps(const Layout& layout, Profile profile, int64_t steps, Random& random);

// The most variance that this adds to a slot of a sum of so many reports, if the rounded sum holds
// `amount` there. That and the result's root are in masses. It is zero if `steps` is.
double RoundingVariance(int64_t steps, double reports, double amount);

}  // namespace penrose::profile
