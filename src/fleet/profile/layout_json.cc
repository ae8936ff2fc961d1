#include "fleet/profile/layout_json.h"

namespace penrose::profile {
namespace {

Json DescribeAxis(const Axis& axis) {
  if (axis.edges.empty()) return {{"labels", axis.labels}};
  return {{"unit", axis.unit}, {"edges_" + axis.unit, axis.edges}};
}

}  // namespace

Json DescribeHistogram(const Histogram& histogram) {
  Json json = {{"title", histogram.title}, {"share_of", histogram.weight}};
  json.update(DescribeAxis(histogram.axis));
  if (histogram.rows.size() > 0) json["rows"] = DescribeAxis(histogram.rows);
  return json;
}

}  // namespace penrose::profile
