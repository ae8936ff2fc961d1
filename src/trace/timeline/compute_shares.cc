#include "trace/timeline/compute_shares.h"

#include <algorithm>

namespace penrose::timeline {

void ComputeShares::Add(size_t category, int64_t start_ns, int64_t end_ns) {
  EndKernelsBy(start_ns);
  AdvanceTo(start_ns);
  ends_.emplace(end_ns, category);
  const auto entry = std::ranges::find(running_, category, &Running::category);
  if (entry != running_.end()) {
    ++entry->kernels;
  } else {
    running_.push_back({category, 1});
  }
}

const std::vector<double>& ComputeShares::Finish() {
  EndKernelsBy(INT64_MAX);
  return time_ns_;
}

void ComputeShares::EndKernelsBy(int64_t time_ns) {
  for (; !ends_.empty() && ends_.top().first <= time_ns; ends_.pop()) {
    const auto [end_ns, category] = ends_.top();
    AdvanceTo(end_ns);
    const auto entry = std::ranges::find(running_, category, &Running::category);
    if (--entry->kernels == 0) running_.erase(entry);
  }
}

void ComputeShares::AdvanceTo(int64_t time_ns) {
  const auto elapsed_ns = static_cast<double>(time_ns - now_ns_);
  now_ns_ = time_ns;
  for (const auto& [category, kernels] : running_)
    time_ns_[category] += elapsed_ns * kernels / static_cast<double>(ends_.size());
}

}  // namespace penrose::timeline
