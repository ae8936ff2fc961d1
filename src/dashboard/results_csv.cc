#include "dashboard/results_csv.h"

#include "base/text.h"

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

}  // namespace penrose::dashboard
