#pragma once

#include "common/base/json.h"
#include "fleet/profile/layout.h"

namespace penrose::profile {

// A histogram's title, weight and bins, without figures.
Json DescribeHistogram(const Histogram& histogram);

}  // namespace penrose::profile
