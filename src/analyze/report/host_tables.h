#pragma once

#include "analyze/report/device_tables.h"

// What the host has to do with the GPUs' time: launches, idle time and steps.
namespace penrose::analyze {

struct Durations {
  int64_t count = 0;
  // Empty if it is too large for an integer.
  OptionalTime total_ns;
  Spread spread;
};

// What limits the run's speed. It is stalled if the GPU idles although it has work queued.
enum class Verdict : uint8_t { kCpuBound, kGpuBound, kStalled };
std::string_view NameOf(Verdict verdict);

struct LaunchSummary {
  Verdict verdict = Verdict::kGpuBound;
  // Idle time in which the next work was not launched yet.
  int64_t waiting_for_host_ns = 0;
  OptionalNumber waiting_for_host_share;
  // Those whose launch call was found.
  int64_t matched_kernels = 0;
  std::optional<Durations> calls;
  // From a call's end to its kernel's start.
  std::optional<Durations> queuing;
  std::optional<Durations> launch_and_queuing;
};
LaunchSummary LaunchSummaryOf(const Analysis& analysis, const TotalTime& time);
Table<LaunchSummary> LaunchSummaryTable();

// The GPUs' idle time while the host was in one range.
struct IdleRow {
  std::string range;
  bool is_data_loader = false;
  int64_t idle_ns = 0;
  // Of all idle time.
  OptionalNumber share;
};
std::vector<IdleRow> IdleRows(const Analysis& analysis);
Table<IdleRow> IdleTable();

struct StepSummary : Durations {
  // The host range that marks the steps, or that they are inferred from.
  std::string range;
  bool is_inferred = false;
  int64_t processes = 0;
  int64_t slowest_process_mean_ns = 0;
  // Launched within steps.
  int64_t kernels = 0;
};
std::optional<StepSummary> StepSummaryOf(const Analysis& analysis);
Table<StepSummary> StepSummaryTable();

struct StepRow {
  int64_t rank = 0;
  // From 0 in each process.
  int64_t step = 0;
  int64_t start_ns = 0;
  int64_t duration_ns = 0;
  int64_t idle_ns = 0;
  // The host range with most of the idle time.
  std::optional<std::string> main_range;
  int64_t main_range_idle_ns = 0;
};
std::vector<StepRow> StepRows(const Analysis& analysis);
Table<StepRow> StepTable();

// Text and the page show the two summaries' durations as one table.
struct TimingRow : Durations {
  std::string what;
};
std::vector<TimingRow> TimingRows(const std::optional<LaunchSummary>& launches,
                                  const std::optional<StepSummary>& steps);
Table<TimingRow> TimingTable();

}  // namespace penrose::analyze
