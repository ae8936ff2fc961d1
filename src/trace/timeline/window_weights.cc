#include "trace/timeline/window_weights.h"

namespace penrose::timeline {

double WeightOf(const trace::Window& window) {
  return static_cast<double>(window.stands_for_ns) / static_cast<double>(window.duration_ns);
}

void WindowWeights::Add(const trace::Window& window) { Add(window.start_ns, WeightOf(window)); }

void WindowWeights::Merge(const WindowWeights& other) {
  for (const auto& [start_ns, weight] : other.weights_) Add(start_ns, weight);
}

// Of two windows that open together the heavier stands, whichever came first.
void WindowWeights::Add(int64_t start_ns, double weight) {
  double& kept = weights_[start_ns];
  kept = std::max(kept, weight);
}

double WindowWeights::WeightAt(int64_t start_ns) const {
  if (weights_.empty()) return 1;
  const auto next = weights_.upper_bound(start_ns);
  return (next == weights_.begin() ? next : std::prev(next))->second;
}

}  // namespace penrose::timeline
