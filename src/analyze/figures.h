#pragma once

#include "analyze/distribution.h"
#include "common/base/json.h"

namespace penrose::analyze {

// How numbers go into the report's JSON, and come out of it.

// Six significant digits, so that machines agree; null if it is empty or not finite.
Json Rounded(std::optional<double> value);
// Null if `whole` is 0.
Json ShareOf(Wide part, Wide whole);
// Null unless `is_known`.
Json TimeOrNull(Wide nanoseconds, bool is_known);
// Adds the least, the percentiles, the most, the mean and the coefficient of variation.
void AddSpread(const Distribution& distribution, Json& row);
// Keeps the order of equal rows.
Json SortedByMost(Json rows, const std::string& key);

// A member that is a number, or 0 if it or its object is null.
double NumberIn(const Json& object, const char* key);

}  // namespace penrose::analyze
