#include "fleet/profile/profile_output.h"

#include <fmt/format.h>

#include "common/base/text.h"
#include "fleet/profile/figures.h"
#include "fleet/profile/layout_json.h"

namespace penrose::profile {
namespace {

std::string BinName(const Axis& axis, size_t bin) {
  if (axis.edges.empty()) return axis.labels[bin];
  if (bin + 1 == axis.size()) return fmt::format("{} {} or more", axis.edges[bin], axis.unit);
  return fmt::format("{} to {} {}", axis.edges[bin], axis.edges[bin + 1], axis.unit);
}

}  // namespace

Json ProfileToJson(const Layout& layout, const Profile& slots) {
  const std::vector<double> shares = SharesOf(layout, slots);
  Json histograms;
  for (const Histogram& histogram : layout.histograms()) {
    Json& entry = histograms[histogram.name] = DescribeHistogram(histogram);
    entry.update({{"share", histogram.In(shares)}, {"slots", histogram.In(slots)}});
  }
  return histograms;
}

std::string ProfileToText(const Layout& layout, const Profile& slots) {
  const std::vector<double> shares = SharesOf(layout, slots);
  std::string text;
  std::vector<std::string_view> unmeasured;
  for (const Histogram& histogram : layout.histograms()) {
    const std::span<const double> bins = histogram.In(shares);
    if (std::ranges::max(bins) == 0) {
      unmeasured.push_back(histogram.name);
      continue;
    }
    text += fmt::format("\n  {} (share of {})\n", histogram.name, histogram.weight);
    const size_t columns = histogram.axis.size();
    for (size_t bin = 0; bin < bins.size(); ++bin) {
      if (bins[bin] == 0) continue;
      const std::string row =
          histogram.rows.size() > 0 ? BinName(histogram.rows, bin / columns) + ", " : "";
      text += fmt::format("    {:>6}  {}{}\n", FormatShare(bins[bin]), row,
                          BinName(histogram.axis, bin % columns));
    }
  }
  return fmt::format("{}\n  Not measured, and sent as zeros: {}\n", text,
                     fmt::join(unmeasured, ", "));
}

}  // namespace penrose::profile
