#pragma once

#include "base/json.h"

namespace penrose::analysis {

// What changed from one report to another, as the JSON of docs/analysis.md. `threshold` is the
// growth, as a fraction, past which a time counts as slower.
Json Compare(const Json& before, const Json& after, double threshold);

}  // namespace penrose::analysis
