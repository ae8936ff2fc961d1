#include "analyze/report/report.h"
#include "analyze/wording.h"
#include "common/base/text.h"
#include "present/text.h"

namespace penrose::analyze {
namespace {

std::string StragglerList(const Report& report, size_t top) {
  std::vector<std::string> items;
  for (const StragglerRow& row : report.stragglers) items.push_back(row.name + ": " + row.evidence);
  items.resize(std::min(items.size(), top));
  return present::NumberedList("Stragglers", items);
}

std::string AnomalyList(const Report& report, size_t top) {
  std::vector<std::string> items;
  for (const AnomalyRow& row : report.anomalies) {
    items.push_back(fmt::format("At {} for {}, losing {}: {}", TimeText(row.offset_ns),
                                TimeText(row.length_ns), TimeText(row.lost_ns), row.cause));
  }
  items.resize(std::min(items.size(), top));
  return present::NumberedList("Anomalies, timed from the first work", items);
}

std::string OperatorSections(const Report& report, size_t top) {
  return present::JoinSections({
      report.has_operators() ? OperatorTable().ToText(report.operators, top) : "",
      OperatorShapeTable().ToText(report.operator_shapes, top),
      ModuleTable().ToText(report.modules, top),
      RangeTable().ToText(report.ranges, top),
      ClassTable().Titled("Classes by operator").ToText(report.operator_classes, top),
  });
}

std::string PathSections(const Report& report, size_t top) {
  if (!report.critical_path) return "";
  const PathSummary& path = *report.critical_path;
  return present::JoinSections(
      {PathCauseTable(path).ToText(path.by_cause, top),
       report.operator_classes.empty() ? "" : PathOperatorTable().ToText(path.by_operator, top)});
}

std::string MemorySections(const Report& report, size_t top) {
  if (!report.memory) return "";
  return present::JoinSections({MemoryPeakTable().ToText(report.memory->devices, top),
                                MemoryHolderTable().ToText(report.memory->holders, top)});
}

}  // namespace

std::string OverviewOf(const Report& report) {
  std::string text = fmt::format(
      "{}{}: {} of {}",
      report.files.size() == 1 ? report.files[0].file : Count(std::ssize(report.files), "file"),
      (report.is_partial ? " (partial)" : "") + (report.selection ? ", " + *report.selection : ""),
      Count(report.kernels, "kernel"), Count(report.distinct_names, "name"));
  if (report.kernel_ns) text += ", " + TimeText(*report.kernel_ns) + " of kernel time";
  if (report.graphs > 0)
    text +=
        fmt::format(", {} in {}", TimeText(report.graph_ns), Count(report.graphs, "whole graph"));
  if (report.copies > 0)
    text += fmt::format(", {} {}", report.copies, report.copies == 1 ? "copy" : "copies");
  if (report.time) text += ", over " + TimeText(report.time->elapsed_ns);
  return text + ".";
}

std::string ReportToText(const Report& report, size_t top) {
  const bool has_several_streams = report.streams.size() > report.devices.size();
  const bool has_classes_by_operator = !report.operator_classes.empty();
  return present::JoinSections({
      present::Paragraph(OverviewOf(report)),
      DeviceTable().ToText(report.devices, top),
      has_several_streams ? StreamTable().ToText(report.streams, top) : "",
      OperatorSections(report, top),
      ClassTable().ToText(report.classes, top),
      LibraryTable().ToText(report.libraries, top),
      FamilyTable().ToText(report.families, top),
      KernelTable().ToText(report.by_kernel, top),
      has_classes_by_operator ? OperatorKernelTable().ToText(report.operator_kernels, top) : "",
      report.kernel_ns > 0 && !has_classes_by_operator ? ShapeTable().ToText(report.shapes, top)
                                                       : "",
      TimingTable().ToText(TimingRows(report.launches, report.step_time), top),
      StepTable().ToText(report.steps, top),
      PathSections(report, top),
      IdleTable().ToText(report.idle, top),
      CollectiveSizeTable().ToText(report.collective_sizes, top),
      ArrivalTable().ToText(report.arrivals, top),
      MemorySections(report, top),
      TransferTable().ToText(report.transfers, top),
      WaitingKernelTable().ToText(WithWaitingKernels(report.transfers), top),
      CounterTable().ToText(report.counters, top),
      SeriesTable().ToText(report.series, top),
      StragglerList(report, top),
      AnomalyList(report, top),
      present::NumberedList("Findings", report.Sentences()),
  });
}

}  // namespace penrose::analyze
