#pragma once

#include <map>

#include "trace/model/event.h"

// A sampled process is traced only in windows, which thin out as it ages. Work therefore counts as
// many times as its window fits into the time that the window stands for.
namespace penrose::timeline {

double WeightOf(const trace::Window& window);

// One process's windows, for a user that meets work apart from them.
class WindowWeights {
 public:
  void Add(const trace::Window& window);
  void Merge(const WindowWeights& other);
  bool empty() const { return weights_.empty(); }

  // Queued work runs on after its window has closed, so work belongs to the last window that had
  // opened by its start, or else to the first. Without windows the weight is 1.
  double WeightAt(int64_t start_ns) const;

  template <typename Archive>
  void serialize(Archive& archive) {
    archive(weights_);
  }

 private:
  void Add(int64_t start_ns, double weight);

  // By the window's start.
  std::map<int64_t, double> weights_;
};

}  // namespace penrose::timeline
