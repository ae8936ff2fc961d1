#pragma once

#include "fleet/roles/collector/pool.h"

namespace penrose::collector {

// Reads an application's speeds from its pooled histogram, and sets them in `pool`. It sets none if
// the reports' rates are too scattered to stand out from the noise, or beyond the histogram's ends.
// `sampling` is 1 over the number of independent jobs in the pool, or 0 if all jobs were traced.
// A driver with fewer than `min_cohort` reports gets no speed of its own.
void EstimateSpeeds(const profile::Histogram& histogram, double sampling, int64_t min_cohort,
                    Pool& pool);

}  // namespace penrose::collector
