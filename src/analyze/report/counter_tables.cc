#include "analyze/report/counter_tables.h"

namespace penrose::analyze {
namespace {

// Nsight Compute calls a kernel latency-bound if neither memory nor compute reaches this.
constexpr double kNearPeakPercent = 60;

// Indexed by trace::Counter.
constexpr auto kCounterTitles =
    std::to_array<const char*>({"DRAM", "SM", "Tensor", "Occupancy", "L2 hits"});
static_assert(kCounterTitles.size() == trace::kCounterNames.size());

OptionalNumber MeanOf(const Moments& moments, double unit = 1) {
  return moments.count > 0 ? std::optional(moments.mean() / unit) : std::nullopt;
}

OptionalNumber Per(OptionalNumber amount, OptionalNumber base) {
  return amount && base > 0.0 ? std::optional(*amount / base.value_or(1)) : std::nullopt;
}

std::optional<Bound> BoundOf(OptionalNumber dram, OptionalNumber compute) {
  if (std::max(dram, compute) >= kNearPeakPercent)
    return dram >= compute ? Bound::kMemory : Bound::kCompute;
  return dram && compute ? std::optional(Bound::kLatency) : std::nullopt;
}

}  // namespace

CounterRow CounterRowOf(const Model::Group& group) {
  const CounterTotals& counters = group.totals->counters[0];
  const Distribution& durations = group.totals->durations;
  const auto percent = [&](trace::Counter counter) {
    const auto& [weight, sum] = counters.percentages.at(static_cast<size_t>(counter));
    return weight > 0 ? std::optional(Ratio(sum, weight) / 1000) : std::nullopt;
  };
  const OptionalNumber seconds = MeanOf(durations.moments(), 1e9);
  const OptionalNumber flops = MeanOf(counters.operations);
  const OptionalNumber dram_bytes = MeanOf(counters.dram_bytes);
  CounterRow row{LaunchShapeOf(group)};
  row.launches = group.totals->events;
  row.kernel_ns = TimeIf(durations.count() > 0, durations.sum());
  for (size_t i = 0; i < row.percentages.size(); ++i)
    row.percentages.at(i) = Rounded(percent(static_cast<trace::Counter>(i)));
  row.flops = Rounded(flops);
  row.dram_bytes = Rounded(dram_bytes);
  row.flops_per_byte = Rounded(Per(flops, dram_bytes));
  row.flops_per_s = Rounded(Per(flops, seconds));
  row.dram_bytes_per_s = Rounded(Per(dram_bytes, seconds));
  row.bound = BoundOf(percent(trace::Counter::kDram),
                      std::max(percent(trace::Counter::kSm), percent(trace::Counter::kTensor)));
  return row;
}

std::string_view NameOf(Bound bound) {
  return std::array{"memory", "compute", "latency"}.at(static_cast<size_t>(bound));
}

std::vector<CounterRow> CounterRows(const Model& model) {
  std::vector<CounterRow> rows;
  const auto add = [&](const Model::Group& group) {
    if (!group.totals->counters.empty() && rows.size() < kMostShapes)
      rows.push_back(CounterRowOf(group));
  };
  for (const uint32_t index : KernelGroupsByTime(model)) add(model.groups[index]);
  for (const Model::Group& group : model.groups) {
    if (group.key->kind == GroupKey::kCounterRange) add(group);
  }
  return SortedDescending(
      std::move(rows), [](const CounterRow& row) { return std::pair(row.kernel_ns, row.flops); });
}

Table<CounterRow> CounterTable() {
  Table<CounterRow> table("Counters and roofline");
  table.Include(LaunchShapeColumns())
      .Add("launches", "Launches", &CounterRow::launches)
      .Add("kernel_ns", "Time", &CounterRow::kernel_ns, Unit::kNanoseconds);
  for (size_t i = 0; i < kCounterTitles.size(); ++i) {
    table.Add(
        fmt::format("{}_percent", trace::kCounterNames.at(i)), kCounterTitles.at(i),
        [i](const CounterRow& row) { return row.percentages.at(i); }, Unit::kPercent);
  }
  return table.Add("flops", "FLOP", &CounterRow::flops, Unit::kOperations)
      .Add("dram_bytes", "DRAM bytes", &CounterRow::dram_bytes, Unit::kBytes)
      .Add("flops_per_byte", "FLOP/B", &CounterRow::flops_per_byte, Unit::kOperations)
      .Add("flops_per_s", "FLOP/s", &CounterRow::flops_per_s, Unit::kOperations)
      .Add("dram_bytes_per_s", "DRAM traffic", &CounterRow::dram_bytes_per_s, Unit::kBytesPerSecond)
      .Add("bound", "Bound", &CounterRow::bound)
      .Add("gpu", "GPU", &CounterRow::gpu)
      .InText({"dram_percent", "sm_percent", "tensor_percent", "occupancy_percent",
               "l2_hit_rate_percent", "flops", "flops_per_byte", "flops_per_s", "bound", "gpu",
               "name"})
      .OnPage({"name", "gpu", "grid", "bound", "dram_percent", "sm_percent", "tensor_percent",
               "occupancy_percent", "l2_hit_rate_percent", "flops", "flops_per_byte", "flops_per_s",
               "dram_bytes_per_s"});
}

std::vector<SeriesRow> SeriesRows(const Totals& totals) {
  std::vector<SeriesRow> rows;
  for (const auto& [name, series] : totals.series) {
    rows.push_back({.name = name,
                    .samples = series.values.count,
                    .min = Rounded(Ratio(series.least, 1000)),
                    .mean = Rounded(MeanOf(series.values, 1000)),
                    .max = Rounded(Ratio(series.most, 1000))});
  }
  return rows;
}

Table<SeriesRow> SeriesTable() {
  return Table<SeriesRow>("Sampled counters")
      .Add("name", "Series", &SeriesRow::name)
      .Add("samples", "Samples", &SeriesRow::samples)
      .Add("min", "Least", &SeriesRow::min)
      .Add("mean", "Mean", &SeriesRow::mean)
      .Add("max", "Most", &SeriesRow::max)
      .InText({"samples", "min", "mean", "max", "name"});
}

}  // namespace penrose::analyze
