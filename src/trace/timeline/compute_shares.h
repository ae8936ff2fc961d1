#pragma once

#include <cstddef>
#include <cstdint>
#include <queue>
#include <vector>

namespace penrose::timeline {

// Divides one device's compute time among categories of kernels. Kernels that run at once share
// each instant equally, so the categories add up to TimeAccount's compute time.
class ComputeShares {
 public:
  explicit ComputeShares(size_t categories) : time_ns_(categories) {}

  // Kernels come in the order of their starts.
  void Add(size_t category, int64_t start_ns, int64_t end_ns);
  // Nanoseconds by category.
  const std::vector<double>& Finish();

 private:
  struct Running {
    size_t category;
    int kernels;
  };
  // A time and a category.
  using End = std::pair<int64_t, size_t>;

  void EndKernelsBy(int64_t time_ns);
  void AdvanceTo(int64_t time_ns);

  std::vector<double> time_ns_;
  int64_t now_ns_ = 0;
  std::priority_queue<End, std::vector<End>, std::greater<>> ends_;
  // There are seldom more than three.
  std::vector<Running> running_;
};

}  // namespace penrose::timeline
