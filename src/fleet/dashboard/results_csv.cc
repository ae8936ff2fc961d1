#include "fleet/dashboard/results_csv.h"

#include "fleet/dashboard/pool_table.h"

namespace penrose::dashboard {
namespace {

struct BinRow {
  const collector::Pool* pool;
  const profile::Histogram* histogram;
  size_t bin;
};

// A bin's place along one axis of its histogram.
struct AxisPosition {
  const profile::Axis* axis;
  size_t index;
};

// Adds the columns label, from and to. An axis has labels or edges, and a missing one has neither.
void AddAxisColumns(present::Table<BinRow>& table, const std::string& prefix,
                    AxisPosition (*position_of)(const BinRow&)) {
  table.Add(prefix + "label", "", [=](const BinRow& row) {
    const auto [axis, index] = position_of(row);
    return axis->labels.empty() ? Json() : Json(axis->labels[index]);
  });
  for (const size_t end : {0, 1}) {
    table.Add(prefix + (end == 0 ? "from" : "to"), "", [=](const BinRow& row) {
      const auto [axis, index] = position_of(row);
      return axis->edges.empty() ? Json() : Json(axis->edges[index + end]);
    });
  }
}

present::Table<BinRow> BinTable() {
  present::Table<BinRow> table;
  table.Add("application", "", [](const BinRow& row) { return row.pool->name; })
      .Add("gpu", "", [](const BinRow& row) { return row.pool->gpu; })
      .Add("reports", "", [](const BinRow& row) { return row.pool->reports; })
      .Add("gpu_hours", "", [](const BinRow& row) { return row.pool->gpu_hours; })
      .Add("histogram", "", [](const BinRow& row) { return row.histogram->name; })
      .Add("measured_by", "",
           [](const BinRow& row) { return row.pool->MeasuredBy(*row.histogram); });
  AddAxisColumns(table, "row_", [](const BinRow& row) {
    return AxisPosition{&row.histogram->rows, row.bin / row.histogram->axis.size()};
  });
  AddAxisColumns(table, "", [](const BinRow& row) {
    return AxisPosition{&row.histogram->axis, row.bin % row.histogram->axis.size()};
  });
  return table.Add("unit", "", [](const BinRow& row) { return row.histogram->axis.unit; })
      .Add("share", "",
           [](const BinRow& row) { return row.histogram->In(row.pool->shares)[row.bin]; })
      .Add("error", "",
           [](const BinRow& row) { return row.histogram->In(row.pool->errors)[row.bin]; })
      .QuotedInCsv({"application"});
}

}  // namespace

std::string BinsToCsv(std::span<const collector::Pool> pools, const profile::Layout& layout) {
  std::vector<BinRow> rows;
  for (const collector::Pool& pool : pools) {
    for (const profile::Histogram& histogram : layout.histograms()) {
      if (pool.MeasuredBy(histogram) <= 0) continue;
      for (size_t bin = 0; bin < histogram.size(); ++bin) rows.push_back({&pool, &histogram, bin});
    }
  }
  return BinTable().ToCsv(rows);
}

std::string ApplicationsToCsv(const collector::Results& results) {
  return FlatPoolTable(results.task.layout()).ToCsv(results.applications);
}

}  // namespace penrose::dashboard
