#pragma once

#include "common/base/json.h"

namespace penrose::analyze {

// What changed from one report to another, as the JSON of docs/analyst/analysis.md. `threshold` is
// the growth, as a fraction, past which a time counts as slower.
Json Compare(const Json& before, const Json& after, double threshold);

}  // namespace penrose::analyze
