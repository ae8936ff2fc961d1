#include "analyze/report/report.h"

#include <fstream>

#include "analyze/report/findings.h"
#include "analyze/report/warnings.h"
#include "common/base/text.h"

namespace penrose::analyze {
namespace {

constexpr std::string_view kReportFormat = "penrose-analysis";
constexpr int kReportVersion = 1;

// From the model and the report's tables.
void AddTotals(const Model& model, Report& report) {
  const KernelTime all = TotalKernelTime(model);
  report.kernels = all.kernels;
  report.distinct_names = std::ssize(report.by_kernel);
  report.kernel_ns = all.kernel_ns;
  report.kernel_busy_ns = report.time ? report.time->kernel_busy_ns : TimeIf(all.kernels == 0, 0);
  for (const Model::Group& group : model.groups) {
    if (group.is_copy())
      (group.is_transfer() ? report.copies : report.memsets) += group.totals->events;
    if (!group.is_graph()) continue;
    report.graphs += group.totals->events;
    report.graph_ns = Narrow(report.graph_ns + group.totals->durations.sum());
  }
  for (const FileRow& file : report.files) report.skipped += file.skipped;
  report.is_partial = std::ranges::any_of(report.files, &FileRow::is_partial);
}

void AddProgramsView(const Analysis& analysis, Report& report) {
  OperatorRows rows = OperatorRowsOf(analysis);
  report.operators = std::move(rows.operators);
  report.operator_shapes = std::move(rows.shapes);
  report.operator_kernels = std::move(rows.kernels);
  report.operator_classes = std::move(rows.classes);
  report.modules = ModuleRows(analysis);
  report.ranges = RangeRows(analysis);
  report.collectives = CollectiveRows(analysis);
  report.collective_sizes = CollectiveSizeRows(analysis);
  report.arrivals = ArrivalRows(analysis);
  report.memory = MemorySummaryOf(analysis);
  report.critical_path = PathSummaryOf(analysis);
}

}  // namespace

std::vector<std::string> Report::Sentences() const {
  std::vector<std::string> sentences;
  sentences.reserve(findings.size());
  for (const Finding& finding : findings) sentences.push_back(finding.sentence);
  return sentences;
}

Report MakeReport(const Analysis& analysis) {
  const Model& model = analysis.model;
  const std::vector<DeviceSum> device_sums = DeviceSums(analysis);
  Report report;
  if (!analysis.selection.is_all()) report.selection = analysis.selection.ToText();
  report.warnings = WarningsOf(analysis);
  report.files = FileRows(*analysis.gathered);
  report.time = TotalTimeOf(device_sums);
  if (report.time) report.launches = LaunchSummaryOf(analysis, *report.time);
  report.devices = DeviceRows(analysis, device_sums);
  report.ranks = RankRows(model, device_sums);
  report.streams = StreamRows(analysis);
  report.stragglers = StragglerRows(analysis, device_sums);
  report.idle = IdleRows(analysis);
  report.step_time = StepSummaryOf(analysis);
  report.steps = StepRows(analysis);
  report.transfers = TransferRows(analysis);
  report.overlap = OverlapSummaryOf(analysis.sweep);
  report.classes = ClassRows(model, analysis.steps);
  report.libraries = LibraryRows(model);
  report.families = FamilyRows(model);
  report.by_kernel = KernelRows(model, analysis.steps);
  report.shapes = ShapeRows(model, analysis.attribution);
  report.counters = CounterRows(model);
  report.series = SeriesRows(analysis.gathered->totals);
  report.anomalies = AnomalyRows(analysis);
  AddProgramsView(analysis, report);
  AddTotals(model, report);
  report.findings = FindingsOf(report);
  return report;
}

// What `diff` compares is required of a saved report. A new column must not be, or the reports that
// users have saved would no longer open.
Table<Report> ReportTable() {
  return Table<Report>()
      .Add("format", "", [](const Report&) { return kReportFormat; })
      .Add("version", "", [](const Report&) { return kReportVersion; })
      .Add("kernels", "Kernels", &Report::kernels)
      .Required()
      .Add("distinct_names", "Names", &Report::distinct_names)
      .Add("kernel_ns", "Kernel time", &Report::kernel_ns, Unit::kNanoseconds)
      .Required()
      .Add("kernel_busy_ns", "In kernels", &Report::kernel_busy_ns, Unit::kNanoseconds)
      .Add("copies", "Copies", &Report::copies)
      .Add("memsets", "Memsets", &Report::memsets)
      .Add("graphs", "Whole graphs", &Report::graphs)
      .Add("graph_ns", "In whole graphs", &Report::graph_ns, Unit::kNanoseconds)
      .Add("selection", "Selection", &Report::selection)
      .Add("skipped", "Skipped", &Report::skipped)
      .Add("partial", "Partial", &Report::is_partial)
      .Required()
      .Add("warnings", "", &Report::warnings)
      .Add("findings", "", &Report::Sentences)
      .Nest("anomalies", &Report::anomalies, AnomalyTable())
      .Nest("files", &Report::files, FileTable())
      .Required()
      .Nest("time", &Report::time, TotalTimeTable())
      .Required()
      .Nest("devices", &Report::devices, DeviceTable())
      .Required()
      .Nest("ranks", &Report::ranks, RankTable())
      .Nest("streams", &Report::streams, StreamTable())
      .Nest("stragglers", &Report::stragglers, StragglerTable())
      .Nest("launches", &Report::launches, LaunchSummaryTable())
      .Nest("idle", &Report::idle, IdleTable())
      .Required()
      .Nest("step_time", &Report::step_time, StepSummaryTable())
      .Required()
      .Nest("steps", &Report::steps, StepTable())
      .Nest("transfers", &Report::transfers, TransferTable())
      .Nest("overlap", &Report::overlap, OverlapSummaryTable())
      .Nest("classes", &Report::classes, ClassTable())
      .Required()
      .Nest("libraries", &Report::libraries, LibraryTable())
      .Nest("families", &Report::families, FamilyTable())
      .Nest("by_kernel", &Report::by_kernel, KernelTable())
      .Required()
      .Nest("shapes", &Report::shapes, ShapeTable())
      .Nest("operators", &Report::operators, OperatorTable())
      .Nest("operator_shapes", &Report::operator_shapes, OperatorShapeTable())
      .Nest("operator_kernels", &Report::operator_kernels, OperatorKernelTable())
      .Nest("operator_classes", &Report::operator_classes, ClassTable())
      .Nest("modules", &Report::modules, ModuleTable())
      .Nest("ranges", &Report::ranges, RangeTable())
      .Nest("collectives", &Report::collectives, CollectiveTable())
      .Nest("collective_sizes", &Report::collective_sizes, CollectiveSizeTable())
      .Nest("arrivals", &Report::arrivals, ArrivalTable())
      .Nest("memory", &Report::memory, MemorySummaryTable())
      .Nest("critical_path", &Report::critical_path, PathSummaryTable())
      .Nest("counters", &Report::counters, CounterTable())
      .Nest("series", &Report::series, SeriesTable());
}

std::optional<Report> ReadSavedReport(const std::string& path) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) return std::nullopt;
  std::ifstream file(path, std::ios::binary);
  std::string text(100, '\0');
  file.read(text.data(), std::ssize(text));
  // If a tool has sorted its keys, it starts with the anomalies.
  if (!Contains(text, fmt::format("\"{}\"", kReportFormat)) && !Contains(text, "\"anomalies\":"))
    return std::nullopt;
  text.append(std::istreambuf_iterator<char>(file), {});
  Report report;
  About(path, [&] {
    const Json json = ParseDocument(text, kReportFormat, kReportVersion);
    About("the saved analysis is damaged", [&] { ReportTable().Read(json, report); });
  });
  return report;
}

}  // namespace penrose::analyze
