#include <cmath>
#include <set>

#include "analyze/report/report.h"
#include "analyze/wording.h"
#include "present/page.h"

namespace penrose::analyze {

namespace {

constexpr size_t kRowsOnPage = 200;
constexpr int kHistogramBars = 40;

// One device's row of the timeline. For each Use, the percentage that it takes of each column.
Json TrackOf(const Analysis& analysis, uint32_t index, const DeviceTime& time) {
  const Model::Device& device = analysis.model.devices[index];
  const Model::Source& source = analysis.model.sources[device.source];
  // Most traces have no whole graphs, which come last.
  std::vector<std::vector<int64_t>> uses(device.totals.graphs > 0 ? kUses : kUses - 1);
  for (size_t use = 0; use < uses.size(); ++use) {
    uses.at(use).resize((source.work.length_ns() / source.column_ns) + 1);
    for (const auto& [column, busy] : time.columns)
      uses.at(use).at(column) = std::llround(100 * Ratio(busy.at(use), source.column_ns));
  }
  return {{"name", DeviceText(analysis.model, index)},
          {"file", analysis.gathered->files[device.source].path},
          {"column_ns", source.column_ns},
          {"uses", uses}};
}

Json HistogramOf(const Distribution& durations) {
  const int first = Distribution::BucketOf(durations.least());
  const int end = Distribution::BucketOf(durations.most()) + 1;
  const int step = (end - first + kHistogramBars - 1) / kHistogramBars;
  std::vector<int64_t> edges;
  std::vector<int64_t> counts;
  for (int bucket = first; bucket < end; bucket += step) {
    edges.push_back(Distribution::LeastIn(bucket));
    counts.push_back(durations.CountIn(bucket, bucket + step));
  }
  return {{"from_ns", edges}, {"counts", counts}};
}

// One line of the parallel coordinates.
struct LaunchRow {
  std::string short_name;
  bool is_slow = false;
  int64_t offset_ns = 0;
  OptionalTime queue_ns;
  std::optional<int64_t> transfer_bytes;
  OptionalTime transfer_ns;
  OptionalTime wait_ns;
  int64_t duration_ns = 0;
  OptionalNumber slowdown;
};

// A random sample of the launches, and the slowest.
std::vector<LaunchRow> LaunchRows(const Analysis& analysis) {
  const Model& model = analysis.model;
  const auto if_known = [](int64_t value) {
    return value < 0 ? std::nullopt : std::optional(value);
  };
  std::set<LaunchSample> samples;
  for (const LaunchSamples* kept :
       {&analysis.sweep.random_launches, &analysis.sweep.slowest_launches}) {
    for (LaunchSample sample : kept->Kept()) {
      // A launch that is in both then counts once.
      sample.order = 0;
      samples.insert(sample);
    }
  }
  std::vector<LaunchRow> rows;
  for (const LaunchSample& sample : samples) {
    const Model::Group& group = model.groups[sample.group];
    const int64_t origin_ns = model.sources[model.devices[sample.device].source].work.first_ns;
    rows.push_back({.short_name = ShortName(group.key->name),
                    .is_slow = sample.is_slow,
                    .offset_ns = sample.start_ns - origin_ns,
                    .queue_ns = if_known(sample.queue_ns),
                    .transfer_bytes = if_known(sample.transfer_bytes),
                    .transfer_ns = if_known(sample.transfer_ns),
                    .wait_ns = if_known(sample.wait_ns),
                    .duration_ns = sample.duration_ns,
                    .slowdown = ShareOf(sample.duration_ns, group.median_ns)});
  }
  return rows;
}

// Each column with a title is an axis.
Table<LaunchRow> LaunchTable() {
  return Table<LaunchRow>()
      .Add("name", "", &LaunchRow::short_name)
      .Add("is_slow", "", &LaunchRow::is_slow)
      .Add("offset_ns", "Start", &LaunchRow::offset_ns, Unit::kNanoseconds)
      .Add("queue_ns", "Queued", &LaunchRow::queue_ns, Unit::kNanoseconds)
      .Add("transfer_bytes", "Transfer size", &LaunchRow::transfer_bytes, Unit::kBytes)
      .Add("transfer_ns", "Transfer time", &LaunchRow::transfer_ns, Unit::kNanoseconds)
      .Add("wait_ns", "Wait on its stream", &LaunchRow::wait_ns, Unit::kNanoseconds)
      .Add("duration_ns", "Duration", &LaunchRow::duration_ns, Unit::kNanoseconds)
      .Add("slowdown", "Times its median", &LaunchRow::slowdown);
}

// The page draws these in this order, below its charts.
Json PageTables(const Report& report) {
  const PathSummary path = report.critical_path.value_or(PathSummary());
  const MemorySummary memory = report.memory.value_or(MemorySummary());
  return {
      {"devices", DeviceTable().ToPageData(report.devices, kRowsOnPage)},
      {"stragglers", StragglerTable().ToPageData(report.stragglers, kRowsOnPage)},
      {"idle", IdleTable().ToPageData(report.idle, kRowsOnPage)},
      {"timings", TimingTable().ToPageData(TimingRows(report.launches, report.step_time))},
      {"steps", StepTable().ToPageData(report.steps, kRowsOnPage)},
      {"path_causes", PathCauseTable(path).ToPageData(path.by_cause)},
      {"path_operators", PathOperatorTable().ToPageData(
                             path.by_operator, report.operator_classes.empty() ? 0 : kRowsOnPage)},
      {"operators",
       OperatorTable().ToPageData(report.operators, report.has_operators() ? kRowsOnPage : 0)},
      {"operator_shapes", OperatorShapeTable().ToPageData(report.operator_shapes, kRowsOnPage)},
      {"modules", ModuleTable().ToPageData(report.modules, kRowsOnPage)},
      {"ranges", RangeTable().ToPageData(report.ranges, kRowsOnPage)},
      {"operator_classes",
       ClassTable().Titled("Classes by operator").ToPageData(report.operator_classes)},
      {"collectives", CollectiveTable().ToPageData(report.collectives, kRowsOnPage)},
      {"arrivals", ArrivalTable().ToPageData(report.arrivals, kRowsOnPage)},
      {"memory_peaks", MemoryPeakTable().ToPageData(memory.devices, kRowsOnPage)},
      {"memory_holders", MemoryHolderTable().ToPageData(memory.holders, kRowsOnPage)},
      {"classes", ClassTable().ToPageData(report.classes, kRowsOnPage)},
      {"libraries", LibraryTable().ToPageData(report.libraries)},
      {"families", FamilyTable().ToPageData(report.families, kRowsOnPage)},
      {"by_kernel", KernelTable().ToPageData(report.by_kernel, kRowsOnPage)},
      {"shapes", ShapeTable().ToPageData(report.shapes, kRowsOnPage)},
      {"transfers", TransferTable().ToPageData(report.transfers)},
      {"waiting_kernels", WaitingKernelTable().ToPageData(WithWaitingKernels(report.transfers))},
      {"counters", CounterTable().ToPageData(report.counters, kRowsOnPage)},
      {"series", SeriesTable().ToPageData(report.series, kRowsOnPage)},
      {"streams", StreamTable().ToPageData(report.streams, kRowsOnPage)},
  };
}

}  // namespace

std::string ReportToPage(const Report& report, const Analysis& analysis) {
  Json tracks = Json::array();
  for (const auto& [device, time] : analysis.sweep.devices)
    tracks.push_back(TrackOf(analysis, device, time));
  // One for each row of the table of shapes.
  Json histograms = Json::array();
  for (const uint32_t group : KernelGroupsByTime(analysis.model)) {
    if (histograms.size() == kRowsOnPage) break;
    histograms.push_back(HistogramOf(analysis.model.groups[group].totals->durations));
  }
  const Json data = {
      {"summary", ReportTable().Select({"kernels", "time", "warnings", "findings"}).ToJson(report)},
      {"files", FileTable().ToPageData(report.files, 1)},
      {"anomalies", AnomalyTable().ToPageData(report.anomalies)},
      {"launches", LaunchTable().ToPageData(LaunchRows(analysis))},
      {"tracks", std::move(tracks)},
      {"histograms", std::move(histograms)},
      {"tables", PageTables(report)}};
  return present::Render({.title = "Penrose analysis of " + report.files.at(0).file,
                          .style = present::PageStyle(),
                          .body = PageBody(),
                          .data = ToText(data, -1),
                          .scripts = {present::ChartLibrary(), PageScript()}});
}

}  // namespace penrose::analyze
