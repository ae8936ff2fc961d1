#include "analyze/page/page_tables.h"

#include "analyze/page/launch_table.h"
#include "analyze/wording.h"

namespace penrose::analyze {
namespace {

constexpr int kHistogramBars = 40;

Json HistogramOf(const Distribution& durations) {
  if (durations.count() == 0) return nullptr;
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

// Makes tables' data, with a link to the timeline in each row.
class LinkedTables {
 public:
  LinkedTables(const Report& report, const Analysis& analysis, const MomentFinder& moments,
               const CommonClock& clock)
      : report_(&report), analysis_(&analysis), moments_(&moments), clock_(&clock) {}

  Json Anomalies() const {
    // The timeline's time takes the place of that in the file.
    const auto at = [&](const AnomalyRow& row) {
      return clock_->FromDevice(moments_->Of(row).device, row.start_ns);
    };
    const auto gpu = [&](const AnomalyRow& row) {
      return DeviceText(analysis_->model, moments_->Of(row).device);
    };
    return Linked(AnomalyTable()
                      .Add("at_ns", "At", at, Unit::kNanoseconds)
                      .DisplayOnly()
                      .Add("on", "On", gpu)
                      .DisplayOnly()
                      .OnPage({"cause", "on", "at_ns", "length_ns", "lost_ns"}),
                  report_->anomalies, "Timeline",
                  [&](const AnomalyRow& row) { return moments_->Of(row); });
  }

  Json Steps() const {
    return Linked(StepTable(), report_->steps, "Timeline", [&](const StepRow& row) {
      return moments_->Of(analysis_->steps.all.at(&row - report_->steps.data()));
    });
  }

  Json Kernels() const {
    return Linked(KernelTable(), report_->by_kernel, "Longest",
                  [&](const KernelRow& row) { return moments_->LongestOfKernel(row.name); });
  }

  Json Shapes() const {
    const auto histogram = [&](const ShapeRow& row) {
      return HistogramOf(analysis_->model.groups[row.group].totals->durations);
    };
    return Linked(ShapeTable().Add("histogram", "", histogram).DisplayOnly(), report_->shapes,
                  "Longest",
                  [&](const ShapeRow& row) { return moments_->LongestOfGroup(row.group); });
  }

  Json Operators() const {
    if (!report_->has_operators()) return OperatorTable().ToPageData({});
    return Linked(OperatorTable(), report_->operators, "Longest kernel",
                  [&](const OperatorRow& row) { return moments_->LongestOfOperator(row.name); });
  }

  Json Collectives() const {
    return Linked(
        CollectiveTable(), report_->collectives, "Timeline", [&](const CollectiveRow& row) {
          return moments_->Of(analysis_->collectives.all.at(&row - report_->collectives.data()));
        });
  }

  template <typename Row>
  Json Waits(const Table<Row>& table, const std::vector<Row>& rows) const {
    return Linked(table, rows, "Longest wait",
                  [&](const Row& row) { return moments_->LongestWaitFor(row); });
  }

  Json MemoryPeaks(const std::vector<MemoryPeakRow>& rows) const {
    return Linked(MemoryPeakTable(), rows, "Timeline",
                  [&](const MemoryPeakRow& row) { return moments_->Of(row); });
  }

  Json Launches() const {
    const std::vector<LaunchRow> rows = LaunchRows(*analysis_, *clock_);
    return Linked(LaunchTable(), rows, "Timeline", &LaunchRow::moment, {.first_rows = rows.size()});
  }

 private:
  template <typename Row, typename MomentOf>
  Json Linked(Table<Row> table, const std::vector<Row>& rows, const std::string& title,
              const MomentOf& moment_of, const present::PageCut& cut = {}) const {
    const auto moment = [&](const Row& row) { return clock_->ToJson(std::invoke(moment_of, row)); };
    Json data = table.Add("moment", "", moment).DisplayOnly().ToPageData(rows, cut);
    data["link_title"] = title;
    return data;
  }

  const Report* report_;
  const Analysis* analysis_;
  const MomentFinder* moments_;
  const CommonClock* clock_;
};

}  // namespace

Json PageTables(const Report& report, const Analysis& analysis, const MomentFinder& moments,
                const CommonClock& clock) {
  const LinkedTables linked(report, analysis, moments, clock);
  PathSummary path = report.critical_path.value_or(PathSummary());
  if (report.operator_classes.empty()) path.by_operator.clear();
  if (report.ranks.size() == 1) path.by_rank.clear();
  const MemorySummary memory = report.memory.value_or(MemorySummary());
  return {
      {"anomalies", linked.Anomalies()},
      {"devices", DeviceTable().ToPageData(report.devices)},
      {"idle", IdleTable().ToPageData(report.idle)},
      {"timings", TimingTable().ToPageData(TimingRows(report.launches, report.step_time))},
      {"steps", linked.Steps()},
      {"transfers", TransferTable().ToPageData(report.transfers)},
      {"waiting_kernels", WaitingKernelTable().ToPageData(WithWaitingKernels(report.transfers))},
      {"streams", StreamTable().ToPageData(report.streams)},
      {"series", SeriesTable().ToPageData(report.series)},
      {"classes", ClassTable().ToPageData(report.classes)},
      {"libraries", LibraryTable().ToPageData(report.libraries)},
      {"families", FamilyTable().ToPageData(report.families)},
      {"by_kernel", linked.Kernels()},
      {"shapes", linked.Shapes()},
      {"operators", linked.Operators()},
      {"operator_shapes", OperatorShapeTable().ToPageData(report.operator_shapes)},
      {"operator_kernels", OperatorKernelTable().ToPageData(report.operator_kernels)},
      {"modules", ModuleTable().ToPageData(report.modules)},
      {"ranges", RangeTable().ToPageData(report.ranges)},
      {"operator_classes",
       ClassTable().Titled("Classes by operator").ToPageData(report.operator_classes)},
      {"stragglers", linked.Waits(StragglerTable(), report.stragglers)},
      {"arrivals", linked.Waits(ArrivalTable(), report.arrivals)},
      {"collective_sizes", CollectiveSizeTable().ToPageData(report.collective_sizes)},
      {"collectives", linked.Collectives()},
      {"memory_levels", MemoryLevelTable().ToPageData(memory.over_time)},
      {"memory_peaks", linked.MemoryPeaks(memory.devices)},
      {"memory_holders", MemoryHolderTable().ToPageData(memory.holders)},
      {"path_causes", PathCauseTable(path).ToPageData(path.by_cause)},
      {"path_operators", PathOperatorTable().ToPageData(path.by_operator)},
      {"path_ranks", PathRankTable().ToPageData(path.by_rank)},
      {"counters", CounterTable().ToPageData(report.counters)},
      {"launches", linked.Launches()},
  };
}

}  // namespace penrose::analyze
