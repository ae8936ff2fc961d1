#include "fleet/dashboard/results_csv.h"

#include "common/base/text.h"
#include "fleet/roles/collector/bound.h"

namespace penrose::dashboard {
namespace {

// The cells label, from and to.
std::string BinCells(const profile::Axis& axis, size_t bin) {
  if (axis.size() == 0) return ",,";
  if (axis.edges.empty()) return axis.labels[bin] + ",,";
  return fmt::format(",{},{}", axis.edges[bin], axis.edges[bin + 1]);
}

}  // namespace

std::string ResultsToCsv(const collector::Results& results) {
  std::string csv =
      "application,gpu,reports,gpu_hours,histogram,measured_by,row_label,row_from,row_to,label,"
      "from,to,unit,share,error\r\n";
  for (const collector::Pool& pool : results.applications) {
    for (const profile::Histogram& histogram : results.task.layout().histograms()) {
      const int64_t measured_by = pool.MeasuredBy(histogram);
      const size_t columns = histogram.axis.size();
      for (size_t bin = 0; measured_by > 0 && bin < histogram.size(); ++bin) {
        csv += fmt::format("{},{},{},{},{},{},{},{},{},{},{}\r\n", CsvCell(pool.name), pool.gpu,
                           pool.reports, pool.gpu_hours, histogram.name, measured_by,
                           BinCells(histogram.rows, bin / columns),
                           BinCells(histogram.axis, bin % columns), histogram.axis.unit,
                           histogram.In(pool.shares)[bin], histogram.In(pool.errors)[bin]);
      }
    }
  }
  return csv;
}

std::string ApplicationsToCsv(const collector::Results& results) {
  const profile::Layout& layout = results.task.layout();
  std::string csv =
      "application,gpu,released_periods,reports,reports_error,gpu_hours,gpu_hours_error,"
      "gpu_hours_share,gpu_hours_share_error,bound,bound_is_certain,time_measured_by,"
      "dram_measured_by,tensor_measured_by";
  std::vector<std::pair<const collector::FigureGroup*, std::string>> columns;
  for (const collector::FigureGroup& group : collector::kFigureGroups) {
    for (const profile::Histogram& histogram : layout.histograms()) {
      for (const profile::Figure& figure : group.figures_of(histogram)) {
        columns.emplace_back(&group, figure.name);
        csv += fmt::format(",{0}_{1},{0}_{1}_error", group.member_noun, figure.name);
      }
    }
  }
  for (const collector::Pool& pool : results.applications) {
    const collector::Bound bound = collector::BoundOf(pool.pressures);
    csv += fmt::format("\r\n{},{},{},{},{},{},{},{},{},{},{},{},{},{}", CsvCell(pool.name),
                       pool.gpu, pool.periods, pool.reports, pool.reports_error, pool.gpu_hours,
                       pool.gpu_hours_error, pool.gpu_hours_share, pool.gpu_hours_share_error,
                       bound.kind, bound.is_certain, pool.measured_by.at("time"),
                       pool.measured_by.at("dram"), pool.measured_by.at("tensor"));
    for (const auto& [group, name] : columns) {
      const std::span measured = pool.Measured(*group);
      const auto found = std::ranges::find(measured, name, &collector::Estimate::name);
      csv += found == measured.end() ? ",," : fmt::format(",{},{}", found->share, found->error);
    }
  }
  return csv + "\r\n";
}

}  // namespace penrose::dashboard
