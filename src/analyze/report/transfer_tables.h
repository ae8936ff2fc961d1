#pragma once

#include "analyze/analysis.h"
#include "analyze/report/figures.h"

// Copies and memsets, and what they do to kernels.
namespace penrose::analyze {

// How much longer some kernels take than those with no transfer near. Each kernel is measured
// against the median of its launch shape.
struct Slowdown {
  OptionalNumber factor;
  // The same difference, in standard deviations.
  OptionalNumber cohens_d;
};

struct TransferRow {
  // One of kDirectionNames.
  std::string direction;
  int64_t count = 0;
  int64_t without_size = 0;
  std::optional<int64_t> bytes;
  int64_t copy_ns = 0;
  OptionalNumber bytes_per_s;
  // The time beyond the median of each size.
  int64_t beyond_median_ns = 0;
  // With no kernel running.
  int64_t exposed_ns = 0;
  OptionalNumber overlap_share;
  std::optional<Spread> spread;

  // The rest is about the kernels that come right after such a transfer. Each r is Pearson's,
  // between logarithms.
  int64_t waiting_kernels = 0;
  int64_t wait_ns = 0;
  OptionalNumber r_size_wait;
  OptionalNumber r_latency_wait;
  OptionalNumber r_size_slowdown;
  OptionalNumber r_latency_slowdown;
  Slowdown slowdown;
};
// A row for each direction, with the most time first.
std::vector<TransferRow> TransferRows(const Analysis& analysis);
Table<TransferRow> TransferTable();

// Text and the page show the waiting kernels as a table of their own.
std::vector<TransferRow> WithWaitingKernels(std::vector<TransferRow> rows);
Table<TransferRow> WaitingKernelTable();

// Of the kernels that run during a transfer.
struct OverlapSummary {
  int64_t kernels = 0;
  Slowdown slowdown;
};
OverlapSummary OverlapSummaryOf(const SweepResult& sweep);
Table<OverlapSummary> OverlapSummaryTable();

}  // namespace penrose::analyze
