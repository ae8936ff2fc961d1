#pragma once

#include "analyze/report/anomaly_table.h"
#include "analyze/report/collective_tables.h"
#include "analyze/report/counter_tables.h"
#include "analyze/report/file_table.h"
#include "analyze/report/host_tables.h"
#include "analyze/report/memory_tables.h"
#include "analyze/report/operator_tables.h"
#include "analyze/report/path_tables.h"
#include "analyze/report/straggler_table.h"
#include "analyze/report/transfer_tables.h"

namespace penrose::analyze {

// A sentence of the report, and what it is about, so that the page can show that.
struct Finding {
  enum Topic : uint8_t {
    kRun,
    kCutFile,
    kIdle,
    kCommunication,
    kStraggler,
    kTransfers,
    kGraphs,
    kAnomaly,
    kPath,
    kOperator,
    kKernel,
    kCounters,
    kMemory,
  };

  std::string sentence;
  Topic topic = kRun;
  // Of the file, host range, direction, operator or kernel.
  std::string name;
  // Of a kernel's launch that the sentence singles out.
  OptionalTime duration_ns;
};

// The result of `analyze`, which docs/analyst/analysis.md explains. Each *_table file beside this
// one has a row struct, the function that works out the rows, and the description of their columns.
struct Report {
  bool lacks_work() const { return launches && launches->lacks_work; }
  // Whether any work is in an operator or a graph.
  bool has_operators() const { return operators.size() > 1 || !operator_classes.empty(); }
  std::vector<std::string> Sentences() const;

  int64_t kernels = 0;
  int64_t distinct_names = 0;
  OptionalTime kernel_ns;
  OptionalTime kernel_busy_ns;
  int64_t copies = 0;
  int64_t memsets = 0;
  // CUDA graphs that were recorded without their kernels.
  int64_t graphs = 0;
  int64_t graph_ns = 0;
  // The options that chose a part of the run; empty for all of it.
  std::optional<std::string> selection;
  int64_t skipped = 0;
  bool is_partial = false;
  std::vector<std::string> warnings;
  std::vector<Finding> findings;
  std::vector<AnomalyRow> anomalies;
  std::vector<FileRow> files;
  // `time` and `launches` are empty if the trace has no start times.
  std::optional<TotalTime> time;
  std::vector<DeviceRow> devices;
  std::vector<RankRow> ranks;
  std::vector<StreamRow> streams;
  std::vector<StragglerRow> stragglers;
  std::optional<LaunchSummary> launches;
  std::vector<IdleRow> idle;
  std::optional<StepSummary> step_time;
  std::vector<StepRow> steps;
  std::vector<TransferRow> transfers;
  OverlapSummary overlap;
  std::vector<ClassRow> classes;
  std::vector<LibraryRow> libraries;
  std::vector<FamilyRow> families;
  std::vector<KernelRow> by_kernel;
  std::vector<ShapeRow> shapes;
  std::vector<OperatorRow> operators;
  std::vector<OperatorShapeRow> operator_shapes;
  std::vector<OperatorKernelRow> operator_kernels;
  std::vector<ClassRow> operator_classes;
  std::vector<NestedRow> modules;
  std::vector<NestedRow> ranges;
  std::vector<CollectiveRow> collectives;
  std::vector<CollectiveSizeRow> collective_sizes;
  std::vector<ArrivalRow> arrivals;
  std::optional<MemorySummary> memory;
  std::optional<PathSummary> critical_path;
  std::vector<CounterRow> counters;
  std::vector<SeriesRow> series;
};

Report MakeReport(const Analysis& analysis);

// Gives the report's JSON, and the CSV of each of its lists.
Table<Report> ReportTable();

// Empty unless the file is the output of `analyze --json`. Fails if it is damaged. Warnings,
// findings, enums, dimensions and counter percentages are not read back: `diff` needs none of them.
std::optional<Report> ReadSavedReport(const std::string& path);

// A sentence on what was read.
std::string OverviewOf(const Report& report);

// With at most `top` rows of each table.
std::string ReportToText(const Report& report, size_t top);

}  // namespace penrose::analyze
