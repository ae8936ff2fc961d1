#include "analyze/report/comparison.h"
#include "analyze/wording.h"
#include "common/base/text.h"
#include "present/summary_page.h"
#include "present/text.h"

namespace penrose::analyze {
namespace {

// `names` has the first column.
Table<ChangeRow> WithChangeColumns(Table<ChangeRow> names) {
  return names.Add("before_ns", "A", &ChangeRow::before_ns, Unit::kNanoseconds)
      .Add("after_ns", "B", &ChangeRow::after_ns, Unit::kNanoseconds)
      .Add("change_ns", "B - A", &ChangeRow::change_ns, Unit::kNanoseconds)
      .Add("change", "Change", &ChangeRow::change, Unit::kChange)
      .Add("slower", "", &ChangeRow::is_slower)
      .InText({"before_ns", "after_ns", "change_ns", "change", "name"});
}

Table<ChangeRow> ChangeTable(std::string heading = "") {
  return WithChangeColumns(Table<ChangeRow>().Add("name", std::move(heading), &ChangeRow::name));
}

Table<ChangeRow> KernelChangeTable() {
  return WithChangeColumns(Table<ChangeRow>()
                               .Add("name", "Kernel", &ChangeRow::name)
                               .ShownAs(&ChangeRow::short_name))
      .Add("before_kernels", "Launches in A", &ChangeRow::before_kernels)
      .Add("after_kernels", "Launches in B", &ChangeRow::after_kernels);
}

Table<ChangeRow> OperatorChangeTable() {
  return WithChangeColumns(Table<ChangeRow>().Add("operator", "Operator", &ChangeRow::name))
      .InText({"before_ns", "after_ns", "change_ns", "change", "operator"});
}

Table<ChangeRow> ShapeChangeTable() {
  return OperatorChangeTable()
      .Add("input_dims", "Inputs", &ChangeRow::input_dims)
      .ShownAs([](const ChangeRow& row) { return Excerpt(DimsText(row.input_dims), 48); })
      .InText({"before_ns", "after_ns", "change_ns", "change", "operator", "input_dims"})
      .OnPage({"operator", "input_dims", "before_ns", "after_ns", "change_ns", "change"});
}

// Gains and losses alike.
std::vector<ChangeRow> LargestFirst(std::vector<ChangeRow> rows) {
  std::erase_if(rows, [](const ChangeRow& row) { return row.change_ns == 0; });
  return SortedDescending(std::move(rows),
                          [](const ChangeRow& row) { return std::abs(row.change_ns); });
}

std::vector<ChangeRow> OnlySlower(std::vector<ChangeRow> rows) {
  std::erase_if(rows, [](const ChangeRow& row) { return !row.is_slower; });
  return rows;
}

std::string BasisText(const Comparison& comparison) {
  return fmt::format("Times are for one GPU, over {}.",
                     comparison.is_per_step ? "one step" : "the whole trace");
}

}  // namespace

Json ComparisonToJson(const Comparison& comparison) {
  const Table<Report> summary =
      ReportTable().Select({"files", "kernels", "kernel_ns", "kernel_busy_ns", "graphs", "graph_ns",
                            "selection", "partial", "time", "step_time"});
  return Table<Comparison>()
      .Add("slower", "", &Comparison::is_slower)
      .Add("threshold", "", &Comparison::threshold)
      .Add("per", "", [](const Comparison& own) { return own.is_per_step ? "step" : "trace"; })
      .Include(&Comparison::after, ReportTable().Select({"kernels", "kernel_ns", "kernel_busy_ns",
                                                         "partial", "anomalies"}))
      .Nest("before", &Comparison::before, summary)
      .Nest("after", &Comparison::after, summary)
      .Add("findings", "", &Comparison::findings)
      .Nest("totals", &Comparison::totals, ChangeTable())
      .Nest("idle", &Comparison::idle, ChangeTable())
      .Nest("classes", &Comparison::classes, ChangeTable())
      .Nest("by_kernel", &Comparison::by_kernel, KernelChangeTable())
      .Nest("operators", &Comparison::operators,
            OperatorChangeTable().Add("class", "", &ChangeRow::kernel_class))
      .Nest("operator_shapes", &Comparison::operator_shapes, ShapeChangeTable())
      .Nest("operator_classes", &Comparison::operator_classes, ChangeTable())
      .ToJson(comparison);
}

std::string ComparisonToText(const Comparison& comparison, size_t top) {
  return present::JoinSections({
      present::Paragraph(BasisText(comparison)),
      ChangeTable().Titled("Totals").ToText(comparison.totals, top),
      ChangeTable().Titled("Idle time by host range").ToText(comparison.idle, top),
      OperatorChangeTable().Titled("Operators").ToText(LargestFirst(comparison.operators), top),
      ShapeChangeTable()
          .Titled("Operators by input shape")
          .ToText(LargestFirst(comparison.operator_shapes), top),
      ChangeTable().Titled("Classes that got slower").ToText(OnlySlower(comparison.classes), top),
      KernelChangeTable()
          .Titled("Kernels that got slower")
          .ToText(OnlySlower(comparison.by_kernel), top),
      present::NumberedList("Findings", comparison.findings),
  });
}

std::string ComparisonToPage(const Comparison& comparison, std::string_view before,
                             std::string_view after) {
  using Section = present::SummaryPage::Section;
  const auto section = [](std::string title, const Table<ChangeRow>& table,
                          std::vector<ChangeRow> rows) {
    rows = SortedDescending(std::move(rows),
                            [](const ChangeRow& row) { return std::abs(row.change_ns); });
    return Section{.title = std::move(title),
                   .table = table.ToPageData(rows),
                   .bars = {"before_ns", "after_ns"}};
  };
  const auto by_key = [](std::string heading) {
    return WithChangeColumns(Table<ChangeRow>()
                                 .Add("name", std::move(heading), &ChangeRow::name)
                                 .ShownAs([](const ChangeRow& row) { return Spaced(row.name); }));
  };
  std::vector<std::string> warnings;
  for (const std::string& line : comparison.before.warnings) warnings.push_back("A: " + line);
  for (const std::string& line : comparison.after.warnings) warnings.push_back("B: " + line);
  return Render(present::SummaryPage{
      .title = "What changed from A to B",
      .lead = fmt::format("A is {}, and B is {}. {} The largest changes come first.", before, after,
                          BasisText(comparison)),
      .warnings = std::move(warnings),
      .sections = {
          {"Findings", comparison.findings},
          section("Totals", by_key("Time"), comparison.totals),
          section("Idle time by host range", ChangeTable("Range"), comparison.idle),
          section("Operators", OperatorChangeTable(), comparison.operators),
          section("Operators by input shape", ShapeChangeTable(), comparison.operator_shapes),
          section("Kernel classes", by_key("Class"), comparison.classes),
          section("Kernels", KernelChangeTable(), comparison.by_kernel)}});
}

}  // namespace penrose::analyze
