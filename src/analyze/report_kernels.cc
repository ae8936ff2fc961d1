#include "analyze/report_sections.h"

namespace penrose::analyze {
namespace {

// Nsight Compute calls a kernel that reaches neither ceiling by this much latency-bound.
constexpr double kNearPeakPercent = 60;

struct KernelSum {
  void Add(const Model::Group& group) {
    launches += group.totals->events;
    durations.Merge(group.totals->durations);
    kernel_class = group.kernel_class;
    ++shapes;
  }

  int64_t launches = 0;
  int64_t shapes = 0;
  Distribution durations;
  trace::KernelClass kernel_class = trace::KernelClass::kOther;
};

void AddKernelTime(int64_t launches, const Distribution& durations, Wide all_ns, Json& row) {
  row["kernels"] = launches;
  row["kernel_ns"] = TimeOrNull(durations.sum(), durations.count() > 0);
  row["share"] = ShareOf(durations.sum(), all_ns);
}

Json ShapeRow(const Model::Group& group) {
  const auto axes = [](const trace::Axes& known) { return known[0] == 0 ? Json() : Json(known); };
  return {{"name", group.key->name},
          {"class", NameOf(group.kernel_class)},
          {"grid", axes(group.key->grid)},
          {"block", axes(group.key->block)}};
}

// Beyond Tukey's far fence, and by more than a timer's or the buckets' coarseness.
int64_t CountOutliers(const Distribution& durations) {
  const int64_t upper = durations.Percentile(75);
  const int64_t fence =
      upper + std::max({3 * (upper - durations.Percentile(25)), upper / 10, int64_t{1000}});
  return durations.CountIn(Distribution::BucketOf(fence) + 1, INT32_MAX);
}

std::optional<double> MeanOf(const Moments& moments, double unit = 1) {
  return moments.count > 0 ? std::optional(moments.mean() / unit) : std::nullopt;
}

std::optional<double> Per(std::optional<double> amount, std::optional<double> base) {
  return amount && base > 0.0 ? std::optional(*amount / base.value_or(1)) : std::nullopt;
}

Json BoundOf(std::optional<double> dram, std::optional<double> compute) {
  if (std::max(dram, compute) >= kNearPeakPercent) return dram >= compute ? "memory" : "compute";
  return dram && compute ? Json("latency") : Json();
}

Json CounterRow(const Model::Group& group) {
  const CounterTotals& counters = group.totals->counters[0];
  const auto percent = [&](trace::Counter counter) {
    const auto& [weight, sum] = counters.percentages.at(static_cast<size_t>(counter));
    return weight > 0 ? std::optional(Ratio(sum, weight) / 1000) : std::nullopt;
  };
  Json row = ShapeRow(group);
  row["launches"] = group.totals->events;
  row["kernel_ns"] = TimeOrNull(group.totals->durations.sum(), group.totals->durations.count() > 0);
  for (size_t i = 0; i < trace::kCounterNames.size(); ++i)
    row[fmt::format("{}_percent", trace::kCounterNames.at(i))] =
        Rounded(percent(static_cast<trace::Counter>(i)));
  const std::optional<double> seconds = MeanOf(group.totals->durations.moments(), 1e9);
  row["flops"] = Rounded(MeanOf(counters.operations));
  row["dram_bytes"] = Rounded(MeanOf(counters.dram_bytes));
  row["flops_per_byte"] = Rounded(Per(MeanOf(counters.operations), MeanOf(counters.dram_bytes)));
  row["flops_per_s"] = Rounded(Per(MeanOf(counters.operations), seconds));
  row["dram_bytes_per_s"] = Rounded(Per(MeanOf(counters.dram_bytes), seconds));
  row["bound"] = BoundOf(percent(trace::Counter::kDram),
                         std::max(percent(trace::Counter::kSm), percent(trace::Counter::kTensor)));
  return row;
}

void ReportCounters(const Analysis& analysis, std::vector<uint32_t> numbers, Json& report) {
  const std::vector<Model::Group>& groups = analysis.model.groups;
  for (uint32_t i = 0; i < groups.size(); ++i) {
    if (groups[i].key->kind == GroupKey::kCounterRange) numbers.push_back(i);
  }
  Json counters = Json::array();
  for (const uint32_t number : numbers) {
    if (!groups[number].totals->counters.empty() && counters.size() < kMostShapes)
      counters.push_back(CounterRow(groups[number]));
  }
  report["counters"] = SortedByMost(SortedByMost(std::move(counters), "flops"), "kernel_ns");
  Json series = Json::array();
  for (const auto& [name, totals] : analysis.gathered->totals.series) {
    series.push_back({{"name", name},
                      {"samples", totals.values.count},
                      {"min", Rounded(Ratio(totals.least, 1000))},
                      {"mean", Rounded(MeanOf(totals.values, 1000))},
                      {"max", Rounded(Ratio(totals.most, 1000))}});
  }
  report["series"] = std::move(series);
}

}  // namespace

std::vector<uint32_t> KernelGroupsByTime(const Model& model) {
  std::vector<uint32_t> numbers;
  for (uint32_t i = 0; i < model.groups.size(); ++i) {
    if (model.groups[i].is_kernel()) numbers.push_back(i);
  }
  std::ranges::stable_sort(numbers, std::greater(), [&](uint32_t i) {
    return std::pair(model.groups[i].totals->durations.sum(), model.groups[i].totals->events);
  });
  return numbers;
}

void ReportKernels(const Analysis& analysis, Json& report) {
  const std::vector<uint32_t> numbers = KernelGroupsByTime(analysis.model);
  KernelSum all;
  std::map<std::string_view, KernelSum> by_name;
  std::map<std::string_view, KernelSum> by_class;
  for (const uint32_t number : numbers) {
    const Model::Group& group = analysis.model.groups[number];
    for (KernelSum* sum : {&all, &by_name[group.key->name], &by_class[NameOf(group.kernel_class)]})
      sum->Add(group);
  }
  const Wide all_ns = all.durations.sum();
  report["kernels"] = all.launches;
  report["distinct_names"] = by_name.size();
  report["kernel_ns"] = TimeOrNull(all_ns, all.launches == 0 || all.durations.count() > 0);

  Json classes = Json::array();
  for (const auto& [name, sum] : by_class)
    AddKernelTime(sum.launches, sum.durations, all_ns, classes.emplace_back(Json{{"class", name}}));
  Json kernels = Json::array();
  for (const auto& [name, sum] : by_name) {
    Json& row = kernels.emplace_back(
        Json{{"name", name}, {"class", NameOf(sum.kernel_class)}, {"shapes", sum.shapes}});
    AddKernelTime(sum.launches, sum.durations, all_ns, row);
    AddSpread(sum.durations, row);
  }
  Json shapes = Json::array();
  for (const uint32_t number : std::span(numbers).first(std::min(numbers.size(), kMostShapes))) {
    const Model::Group& group = analysis.model.groups[number];
    const Distribution& durations = group.totals->durations;
    Json& row = shapes.emplace_back(ShapeRow(group));
    AddKernelTime(group.totals->events, durations, all_ns, row);
    AddSpread(durations, row);
    row["outliers"] = durations.count() > 0 ? Json(CountOutliers(durations)) : Json();
  }
  report["classes"] = SortedByMost(SortedByMost(std::move(classes), "kernels"), "kernel_ns");
  report["by_kernel"] = SortedByMost(SortedByMost(std::move(kernels), "kernels"), "kernel_ns");
  report["shapes"] = std::move(shapes);
  ReportCounters(analysis, numbers, report);
}

}  // namespace penrose::analyze
