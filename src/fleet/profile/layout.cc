#include "fleet/profile/layout.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/base/error.h"
#include "common/base/text.h"

namespace penrose::profile {
namespace {

[[noreturn]] void FailOnUnknownLayout(std::string_view name, int64_t version) {
  std::vector<std::string> known;
  for (const Layout& layout : Layout::All())
    known.push_back(fmt::format("{} (version {})", layout.name(), layout.version()));
  Fail("there is no layout \"{}\" of version {}; this program has {}", Excerpt(name), version,
       fmt::join(known, ", "));
}

}  // namespace

size_t Axis::BinOf(int64_t value) const {
  const int64_t bin =
      edges.empty() ? value : std::ranges::upper_bound(edges, value) - edges.begin() - 1;
  return std::clamp<int64_t>(bin, 0, static_cast<int64_t>(size()) - 1);
}

Layout::Layout(int64_t mass, std::vector<Histogram> histograms, std::string name)
    : name_(std::move(name)), mass_(mass), histograms_(std::move(histograms)) {
  if (mass < 1 || mass > kMaxMass)
    Fail("the {} layout has the mass {}; it must be from 1 to {}", name_, mass, kMaxMass);
  int position = 0;
  for (Histogram& histogram : histograms_) {
    if (histogram.size() == 0) Fail("the {} layout's \"{}\" has no bins", name_, histogram.name);
    if (&Named(histogram.name) != &histogram || HistogramOf(histogram.measure) != nullptr) {
      Fail("the {} layout's \"{}\" needs a name and a Measure of its own", name_, histogram.name);
    }
    positions_[static_cast<uint8_t>(histogram.measure)] = position++;
    histogram.offset = slots_;
    histogram.mass = mass;
    slots_ += histogram.size();
  }
}

Layout::Layout(std::string name, uint16_t version, int64_t mass, std::vector<Histogram> histograms,
               std::vector<Histogram> application_histograms)
    : Layout(mass, std::move(histograms), std::move(name)) {
  version_ = version;
  if (!application_histograms.empty()) {
    application_part_ =
        std::make_shared<Layout>(Layout(mass, std::move(application_histograms), name_));
  }
  for (const char* required : {"activity", "time", "kernel_duration", "confidential_mode"})
    Named(required);
}

std::vector<std::string> Layout::Names() {
  std::vector<std::string> names;
  for (const Layout& layout : All()) {
    if (std::ranges::count(names, layout.name_) == 0) names.push_back(layout.name_);
  }
  return names;
}

const Layout& Layout::Find(std::string_view name) {
  uint16_t latest = 1;
  for (const Layout& layout : All()) {
    if (layout.name_ == name) latest = std::max(latest, layout.version_);
  }
  return Find(name, latest);
}

const Layout& Layout::Find(std::string_view name, int64_t version) {
  for (const Layout& layout : All()) {
    if (layout.name_ == name && layout.version_ == version) return layout;
  }
  FailOnUnknownLayout(name, version);
}

double Layout::Budget() const {
  double total = 0;
  for (const Histogram& histogram : histograms_) total += histogram.budget;
  return total;
}

const Histogram& Layout::Named(std::string_view name) const {
  const auto found = std::ranges::find(histograms_, name, &Histogram::name);
  if (found == histograms_.end()) Fail("the {} layout has no histogram \"{}\"", name_, name);
  return *found;
}

}  // namespace penrose::profile
