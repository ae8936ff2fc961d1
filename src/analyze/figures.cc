#include "analyze/figures.h"

#include <cmath>

#include "common/base/text.h"

namespace penrose::analyze {

Json Rounded(std::optional<double> value) {
  const std::optional<double> rounded =
      value ? ParseNumber(fmt::format("{:.6g}", *value)) : std::nullopt;
  return rounded ? Json(*rounded) : Json();
}

Json ShareOf(Wide part, Wide whole) { return whole == 0 ? Json() : Rounded(Ratio(part, whole)); }

Json TimeOrNull(Wide nanoseconds, bool is_known) {
  return is_known ? Json(Narrow(nanoseconds)) : Json();
}

void AddSpread(const Distribution& distribution, Json& row) {
  const bool is_known = distribution.count() > 0;
  row["min_ns"] = TimeOrNull(distribution.least(), is_known);
  for (const int percent : {25, 50, 75, 90, 95, 99})
    row[fmt::format("p{}_ns", percent)] = TimeOrNull(distribution.Percentile(percent), is_known);
  row["max_ns"] = TimeOrNull(distribution.most(), is_known);
  row["mean_ns"] = TimeOrNull(std::llround(distribution.moments().mean()), is_known);
  row["cv"] = is_known ? Rounded(distribution.variation()) : Json();
}

Json SortedByMost(Json rows, const std::string& key) {
  std::ranges::stable_sort(rows.get_ref<Json::array_t&>(),
                           [&](const Json& a, const Json& b) { return a[key] > b[key]; });
  return rows;
}

double NumberIn(const Json& object, const char* key) {
  return object.is_null() || object.at(key).is_null() ? 0 : object.at(key).get<double>();
}

}  // namespace penrose::analyze
