#include "tee/run_summary.h"

namespace penrose::tee {

RunSummary Summarize(const Workload& workload) {
  return {workload.file, workload.gpu.empty() ? std::nullopt : std::optional(workload.gpu),
          std::ssize(workload.devices), workload.is_partial, workload.totals};
}

Slowdown SlowdownOf(const Totals& off, const Totals& on) {
  const auto ratio = [&](int64_t Totals::* time) -> std::optional<double> {
    if (off.*time == 0) return std::nullopt;
    return static_cast<double>(on.*time) / static_cast<double>(off.*time);
  };
  return {ratio(&Totals::span_ns), ratio(&Totals::kernel_ns), ratio(&Totals::copy_ns)};
}

}  // namespace penrose::tee
