#include "tee/report/shared_tables.h"

#include "common/base/text.h"

namespace penrose::tee {
namespace {

using present::Table;

struct PartRow : PartChange {
  std::string name;
  // What the part gains, over the span without confidential mode.
  std::optional<double> share_of_span;
};

Table<PartRow> PartTable(const std::string& on_title) {
  using enum present::Unit;
  return Table<PartRow>()
      .Add("part", "Part", &PartRow::name)
      .Add("off_ns", "Off", &PartRow::off_ns, kNanoseconds)
      .Add("on_ns", on_title, &PartRow::on_ns, kNanoseconds)
      .Add("added_ns", "Added", &PartRow::added_ns, kNanoseconds)
      .Add("share_of_span", "Of the span off", &PartRow::share_of_span, kChange);
}

// The last is the whole span.
std::vector<PartRow> PartRows(const Split& split) {
  std::vector<PartRow> rows;
  PartRow span{{}, "(span)"};
  for (size_t part = 0; part < split.size(); ++part) {
    // Most traces have their graphs' kernels.
    if (part == kGraphs && split.at(part).off_ns == 0 && split.at(part).on_ns == 0) continue;
    rows.push_back({split.at(part), Spaced(kPartNames.at(part))});
    span.off_ns += split.at(part).off_ns;
    span.on_ns += split.at(part).on_ns;
  }
  rows.push_back(span);
  for (PartRow& row : rows) {
    if (span.off_ns > 0)
      row.share_of_span = static_cast<double>(row.added_ns()) / static_cast<double>(span.off_ns);
  }
  return rows;
}

}  // namespace

std::string RatioText(std::optional<double> ratio) {
  if (!ratio) return "-";
  return *ratio < 10 ? fmt::format("{:.2f}x", *ratio) : fmt::format("{:.1f}x", *ratio);
}

Table<Totals> TotalsTable() {
  return Table<Totals>()
      .Add("span_ns", "", &Totals::span_ns)
      .Add("kernel_ns", "", &Totals::kernel_ns)
      .Add("copy_ns", "", &Totals::copy_ns);
}

Table<RunSummary> RunTable() {
  return Table<RunSummary>()
      .Add("file", "", &RunSummary::file)
      .Add("gpu", "", &RunSummary::gpu)
      .Add("devices", "", &RunSummary::devices)
      .Add("kernels", "", [](const RunSummary& run) { return run.totals.kernels; })
      .Add("copies", "", [](const RunSummary& run) { return run.totals.copies; })
      .Add("partial", "", &RunSummary::is_partial)
      .Include(&RunSummary::totals, TotalsTable());
}

Table<Slowdown> SlowdownTable() {
  return Table<Slowdown>()
      .Add("span", "", &Slowdown::span)
      .Add("kernels", "", &Slowdown::kernels)
      .Add("copies", "", &Slowdown::copies);
}

Json SplitToJson(const Split& split) {
  const Table<PartRow> columns = PartTable("").Select({"off_ns", "on_ns", "added_ns"});
  Json json;
  for (size_t part = 0; part < split.size(); ++part)
    json[kPartNames.at(part)] = columns.ToJson(PartRow{split.at(part)});
  return json;
}

std::string SplitToText(const Split& split, const std::string& on_title) {
  return PartTable(on_title).ToText(PartRows(split));
}

present::SummaryPage::Section SplitToSection(const Split& split, const std::string& on_title) {
  return {
      .title = "Where the time goes",
      .sentences = {"Each instant of a run counts in one part, so the parts add up to its span."},
      .table = PartTable(on_title).ToPageData(PartRows(split)),
      .bars = {"off_ns", "on_ns"}};
}

}  // namespace penrose::tee
