#include "fleet/profile/tally.h"

#include <algorithm>
#include <numeric>

namespace penrose::profile {
namespace {

double Total(std::span<const double> weights) {
  return std::accumulate(weights.begin(), weights.end(), 0.0);
}

}  // namespace

void Apportion(std::span<const double> weights, int64_t mass, std::span<int64_t> units) {
  const double total = Total(weights);
  if (total <= 0) return;
  std::vector<std::pair<double, size_t>> shortfalls;
  int64_t left = mass;
  for (size_t i = 0; i < weights.size(); ++i) {
    units[i] = 0;
    if (weights[i] == 0) continue;
    const double exact = weights[i] / total * static_cast<double>(mass);
    units[i] = static_cast<int64_t>(exact);
    left -= units[i];
    shortfalls.emplace_back(static_cast<double>(units[i]) - exact, i);
  }
  std::ranges::sort(shortfalls);
  for (int64_t i = 0; i < left; ++i) ++units[shortfalls.at(i).second];
}

Tally::Tally(const Layout& layout) : layout_(&layout), weights_(layout.slots()) {}

void Tally::Add(Measure measure, int64_t value, double weight, int64_t row_value) {
  const Histogram* histogram = layout_->HistogramOf(measure);
  if (histogram == nullptr) return;
  size_t slot = histogram->offset + histogram->axis.BinOf(value);
  if (row_value != 0) slot += histogram->rows.BinOf(row_value) * histogram->axis.size();
  weights_[slot] += weight;
}

void Tally::Add(const Tally& other, double factor) {
  for (size_t slot = 0; slot < weights_.size(); ++slot)
    weights_[slot] += factor * other.weights_[slot];
}

void Tally::FillEmptyFrom(const Tally& fallback) {
  for (const Histogram& histogram : layout_->histograms()) {
    if (Total(histogram.In(weights_)) > 0) continue;
    std::ranges::copy(histogram.In(fallback.weights_), &weights_[histogram.offset]);
  }
}

Profile Tally::Finish() const {
  Profile profile(layout_->slots());
  for (const Histogram& histogram : layout_->histograms()) {
    Apportion(histogram.In(weights_), histogram.mass, histogram.In(profile));
  }
  return profile;
}

}  // namespace penrose::profile
