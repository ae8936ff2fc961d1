#include "fleet/profile/figures.h"

#include <algorithm>

#include "common/base/error.h"
#include "common/base/text.h"

namespace penrose::profile {
namespace {

// Joins the bins to which `name_of` gives one name. An empty name leaves a bin out.
template <typename NameOfLabel>
std::vector<Figure> GroupBins(const Histogram& histogram, NameOfLabel name_of) {
  std::vector<Figure> figures;
  for (size_t bin = 0; bin < histogram.size(); ++bin) {
    const std::string name = name_of(histogram.axis.labels[bin]);
    if (name.empty()) continue;
    auto figure = std::ranges::find(figures, name, &Figure::name);
    if (figure == figures.end()) figure = figures.insert(figure, {name});
    figure->factors_by_bin.emplace_back(bin, 1);
  }
  return figures;
}

template <typename NameOfLabel>
std::vector<Figure> GroupTimeBins(const Histogram& histogram, NameOfLabel name_of) {
  return histogram.name == "time" ? GroupBins(histogram, name_of) : std::vector<Figure>();
}

std::vector<Figure> BinsOf(const Histogram& histogram, Measure measure) {
  std::vector<Figure> figures;
  for (size_t bin = 0; histogram.measure == measure && bin < histogram.size(); ++bin)
    figures.push_back({histogram.axis.labels[bin], {{bin, 1}}});
  return figures;
}

}  // namespace

std::vector<double> SharesOf(const Layout& layout, const Profile& slots) {
  if (slots.size() != layout.slots()) Fail("a profile is not in the task's layout");
  std::vector<double> shares;
  for (const Histogram& histogram : layout.histograms()) {
    for (const int64_t slot : histogram.In(slots)) shares.push_back(histogram.ToReports(slot));
  }
  return shares;
}

std::optional<size_t> MedianBin(std::span<const double> shares) {
  double below = 0;
  for (size_t bin = 0; bin < shares.size(); ++bin) {
    below += shares[bin];
    if (below >= 0.5) return bin;
  }
  return std::nullopt;
}

std::vector<Figure> ClassesOf(const Histogram& histogram) {
  return GroupTimeBins(histogram,
                       [](const std::string& label) { return label.substr(0, label.find('/')); });
}

std::vector<Figure> PrecisionsOf(const Histogram& histogram) {
  if (histogram.measure == Measure::kTimeByPrecision) {
    return GroupBins(histogram, [](const std::string& label) {
      return label == "stalled" ? "" : label.substr(0, label.find('/'));
    });
  }
  return GroupTimeBins(histogram, [](const std::string& label) {
    return Contains(label, "/") ? label.substr(label.find('/') + 1) : "";
  });
}

std::vector<Figure> FamiliesOf(const Histogram& histogram) {
  return BinsOf(histogram, Measure::kTimeByFamily);
}

std::vector<Figure> LibrariesOf(const Histogram& histogram) {
  return BinsOf(histogram, Measure::kTimeByLibrary);
}

std::vector<Figure> PressuresOf(const Histogram& histogram) {
  const std::vector<int64_t>& edges = histogram.axis.edges;
  if (histogram.measure == Measure::kDurationByLaunches) {
    Figure launches{"short_launches"};
    for (size_t bin = 0; edges[bin] < kShortKernelNs; ++bin)
      launches.factors_by_bin.emplace_back(bin, 1);
    return {launches};
  }
  if (histogram.measure == Measure::kDram || histogram.measure == Measure::kTensor) {
    Figure mean{histogram.name};
    for (size_t bin = 0; bin < histogram.size(); ++bin)
      mean.factors_by_bin.emplace_back(bin, static_cast<double>(edges[bin] + edges[bin + 1]) / 200);
    return {mean};
  }
  return GroupTimeBins(histogram, [](const std::string& label) -> std::string {
    if (label.starts_with("exposed_")) return "transfers";
    return label == "idle" ? label : "";
  });
}

}  // namespace penrose::profile
