#include "analyze/report/kernel_tables.h"

#include <cmath>

namespace penrose::analyze {
namespace {

// Of one group of kernels or several.
struct KernelSum {
  void Add(const Model::Group& group) {
    launches += group.totals->events;
    timed_launches += group.totals->durations.count();
    time_ns += group.totals->durations.sum();
    weighted_ns += group.weighted_ns;
  }

  int64_t launches = 0;
  int64_t timed_launches = 0;
  Wide time_ns = 0;
  Wide weighted_ns = 0;
};

KernelSum SumOfAllKernels(const Model& model) {
  KernelSum all;
  for (const Model::Group& group : model.groups) {
    if (group.is_kernel()) all.Add(group);
  }
  return all;
}

KernelTime KernelTimeOf(const KernelSum& sum, const KernelSum& all) {
  return {.kernels = sum.launches,
          .kernel_ns = TimeIf(sum.launches == 0 || sum.timed_launches > 0, sum.time_ns),
          .share = ShareOf(sum.weighted_ns, all.weighted_ns),
          .weighted_ns = sum.weighted_ns};
}

auto TimeThenLaunches(const KernelTime& time) {
  return std::tuple(time.weighted_ns, time.kernel_ns, time.kernels);
}

// A row for each key that `key_of` gives the kernels' families. Ties are in the keys' order.
template <typename KeyOf, typename MakeRow>
auto RowsByFamily(const Model& model, const KeyOf& key_of, const MakeRow& make_row) {
  using Key = std::invoke_result_t<KeyOf, trace::Family>;
  std::map<Key, KernelSum> sums;
  for (const Model::Group& group : model.groups) {
    if (group.is_kernel()) sums[key_of(*group.family)].Add(group);
  }
  const KernelSum all = SumOfAllKernels(model);
  std::vector<std::invoke_result_t<MakeRow, KernelTime, Key>> rows;
  rows.reserve(sums.size());
  for (const auto& [key, sum] : sums) rows.push_back(make_row(KernelTimeOf(sum, all), key));
  return SortedDescending(std::move(rows), TimeThenLaunches);
}

Table<KernelTime> KernelTimeColumns(std::string count_title) {
  return Table<KernelTime>()
      .Add("kernels", std::move(count_title), &KernelTime::kernels)
      .Required()
      .Add("kernel_ns", "Time", &KernelTime::kernel_ns, Unit::kNanoseconds)
      .Required()
      .Add("share", "Share", &KernelTime::share, Unit::kShare);
}

KernelsPerStep PerStep(const WorkSum& sum, const Steps& steps) {
  if (steps.all.empty()) return {};
  return {std::llround(Ratio(sum.kernel_ns, std::ssize(steps.all))),
          ShareOf(sum.kernels, std::ssize(steps.all))};
}

// What steps launched, by the text that `key_of` gives each group of kernels.
template <typename KeyOf>
std::map<std::string_view, WorkSum> StepWorkBy(const Model& model, const Steps& steps,
                                               const KeyOf& key_of) {
  std::map<std::string_view, WorkSum> sums;
  for (const auto& [group, sum] : steps.by_group) {
    if (model.groups[group].is_kernel()) sums[key_of(model.groups[group])].Merge(sum);
  }
  return sums;
}

Table<KernelsPerStep> PerStepColumns() {
  return Table<KernelsPerStep>()
      .Add("step_ns", "", &KernelsPerStep::step_ns, Unit::kNanoseconds)
      .Add("step_kernels", "", &KernelsPerStep::step_kernels);
}

// Durations beyond Tukey's far fence. The fence is at least 10% and 1 us above the upper quartile,
// since timers and buckets are coarse.
int64_t CountOutliers(const Distribution& durations) {
  const int64_t upper = durations.Percentile(75);
  const int64_t fence =
      upper + std::max({3 * (upper - durations.Percentile(25)), upper / 10, int64_t{1000}});
  return durations.CountIn(Distribution::BucketOf(fence) + 1, INT32_MAX);
}

}  // namespace

KernelTime TotalKernelTime(const Model& model) {
  const KernelSum all = SumOfAllKernels(model);
  return KernelTimeOf(all, all);
}

std::vector<ClassRow> ClassRows(const Model& model, const Steps& steps) {
  auto in_steps = StepWorkBy(
      model, steps, [](const Model::Group& group) { return NameOf(group.family->kernel_class); });
  return RowsByFamily(
      model, [](const trace::Family& family) { return NameOf(family.kernel_class); },
      [&](const KernelTime& time, std::string_view name) {
        return ClassRow{time, PerStep(in_steps[name], steps), std::string(name)};
      });
}

Table<ClassRow> ClassTable() {
  return Table<ClassRow>("Kernel classes")
      .Add("class", "Class", &ClassRow::kernel_class)
      .Required()
      .Include(KernelTimeColumns("Kernels"))
      .Include(PerStepColumns());
}

std::vector<LibraryRow> LibraryRows(const Model& model) {
  return RowsByFamily(
      model, [](const trace::Family& family) { return family.library; },
      [](const KernelTime& time, size_t index) {
        return LibraryRow{time, trace::Libraries()[index]};
      });
}

Table<LibraryRow> LibraryTable() {
  return Table<LibraryRow>("Libraries")
      .Add("library", "Library", &LibraryRow::library)
      .Include(KernelTimeColumns("Kernels"));
}

std::vector<FamilyRow> FamilyRows(const Model& model) {
  return RowsByFamily(
      model, [](const trace::Family& family) { return family.index; },
      [](const KernelTime& time, size_t index) {
        const trace::Family& family = trace::Families()[index];
        return FamilyRow{time, family.name, trace::Libraries()[family.library],
                         std::string(NameOf(family.kernel_class))};
      });
}

Table<FamilyRow> FamilyTable() {
  return Table<FamilyRow>("Kernel families")
      .Add("family", "Family", &FamilyRow::family)
      .Add("library", "", &FamilyRow::library)
      .Add("class", "Class", &FamilyRow::kernel_class)
      .Include(KernelTimeColumns("Kernels"));
}

std::vector<KernelRow> KernelRows(const Model& model, const Steps& steps) {
  auto in_steps = StepWorkBy(
      model, steps, [](const Model::Group& group) -> std::string_view { return group.key->name; });
  std::map<std::string_view, std::vector<const Model::Group*>> by_name;
  for (const Model::Group& group : model.groups) {
    if (group.is_kernel()) by_name[group.key->name].push_back(&group);
  }
  const KernelSum all = SumOfAllKernels(model);
  std::vector<KernelRow> rows;
  for (const auto& [name, groups] : by_name) {
    KernelSum sum;
    Distribution durations;
    std::set<std::pair<trace::Axes, trace::Axes>> shapes;
    for (const Model::Group* group : groups) {
      shapes.emplace(group->key->grid, group->key->block);
      sum.Add(*group);
      durations.Merge(group->totals->durations);
    }
    KernelRow& row =
        rows.emplace_back(KernelRow{KernelTimeOf(sum, all), PerStep(in_steps[name], steps)});
    row.name = name;
    row.short_name = groups[0]->short_name;
    row.kernel_class = NameOf(groups[0]->family->kernel_class);
    row.family = groups[0]->family->name;
    row.shapes = std::ssize(shapes);
    row.spread = SpreadOf(durations);
  }
  return SortedDescending(std::move(rows), TimeThenLaunches);
}

Table<KernelRow> KernelTable() {
  return Table<KernelRow>("Kernels")
      .Add("name", "Kernel", &KernelRow::name)
      .ShownAs(&KernelRow::short_name)
      .Required()
      .Add("class", "Class", &KernelRow::kernel_class)
      .Add("family", "Family", &KernelRow::family)
      .Add("shapes", "Shapes", &KernelRow::shapes)
      .Include(KernelTimeColumns("Launches"))
      .Include(&KernelRow::spread, SpreadColumns())
      .Include(PerStepColumns())
      .InText({"share", "kernel_ns", "kernels", "shapes", "name"})
      .OnPage({"name", "family", "class", "kernels", "shapes", "kernel_ns", "share"});
}

LaunchShape LaunchShapeOf(const Model::Group& group) {
  const auto if_known = [](const trace::Axes& axes) {
    return axes[0] == 0 ? std::nullopt : std::optional(axes);
  };
  return {.name = group.key->name,
          .short_name = group.short_name,
          .kernel_class = std::string(NameOf(group.family->kernel_class)),
          .grid = if_known(group.key->grid),
          .block = if_known(group.key->block),
          .gpu = group.key->gpu.empty() ? std::nullopt : std::optional(group.key->gpu)};
}

Table<LaunchShape> LaunchShapeColumns() {
  return Table<LaunchShape>()
      .Add("name", "Kernel", &LaunchShape::name)
      .ShownAs(&LaunchShape::short_name)
      .Add("class", "Class", &LaunchShape::kernel_class)
      .Add("grid", "Grid", &LaunchShape::grid)
      .Add("block", "Block", &LaunchShape::block);
}

std::vector<ShapeRow> ShapeRows(const Model& model, const Attribution& attribution) {
  std::map<uint32_t, int64_t> operator_shapes;
  for (const auto& [key, work] : attribution.operators) ++operator_shapes[key.second];
  const KernelSum all = SumOfAllKernels(model);
  std::vector<ShapeRow> rows;
  for (const uint32_t index : KernelGroupsByTime(model)) {
    if (rows.size() == kMostShapes) break;
    const Model::Group& group = model.groups[index];
    const Distribution& durations = group.totals->durations;
    KernelSum sum;
    sum.Add(group);
    ShapeRow& row = rows.emplace_back(ShapeRow{KernelTimeOf(sum, all), LaunchShapeOf(group)});
    row.spread = SpreadOf(durations);
    if (durations.count() > 0) row.outliers = CountOutliers(durations);
    row.operator_shapes = operator_shapes[index];
    row.group = index;
  }
  return rows;
}

Table<ShapeRow> ShapeTable() {
  return Table<ShapeRow>("Spread within one launch shape")
      .Include(LaunchShapeColumns())
      .Include(KernelTimeColumns("Launches"))
      .Include(&ShapeRow::spread, SpreadColumns())
      .Add("outliers", "Outliers", &ShapeRow::outliers)
      .Add("gpu", "GPU", &ShapeRow::gpu)
      .Add("operator_shapes", "", &ShapeRow::operator_shapes)
      .InText({"kernels", "p50_ns", "p99_ns", "cv", "outliers", "grid", "gpu", "name"})
      .OnPage({"name", "gpu", "grid", "block", "kernels", "kernel_ns", "p50_ns", "p99_ns", "max_ns",
               "cv", "outliers"});
}

std::vector<uint32_t> KernelGroupsByTime(const Model& model) {
  std::vector<uint32_t> indices;
  for (uint32_t i = 0; i < model.groups.size(); ++i) {
    if (model.groups[i].is_kernel()) indices.push_back(i);
  }
  return SortedDescending(std::move(indices), [&](uint32_t i) {
    return std::pair(model.groups[i].weighted_ns, model.groups[i].totals->events);
  });
}

}  // namespace penrose::analyze
