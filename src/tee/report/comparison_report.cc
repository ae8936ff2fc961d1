#include "common/base/text.h"
#include "present/text.h"
#include "tee/report/report.h"
#include "tee/report/shared_tables.h"

namespace penrose::tee {
namespace {

using present::Table;

Table<MatchedCopies> MatchedCopiesTable() {
  using enum present::Unit;
  const auto hyphenated = [](const MatchedCopies& row) {
    std::string name(NameOf(row.direction));
    std::ranges::replace(name, '_', '-');
    return name;
  };
  return Table<MatchedCopies>()
      .Add("direction", "Matched copies", &MatchedCopies::direction)
      .ShownAs(hyphenated)
      .Add("copies", "Count", &MatchedCopies::copies)
      .Add("recorded_as_managed", "Recorded as managed", &MatchedCopies::recorded_as_managed)
      .Add("bytes", "Size", &MatchedCopies::bytes, kBytes)
      .Add("off_ns", "Off", &MatchedCopies::off_ns, kNanoseconds)
      .Add("on_ns", "On", &MatchedCopies::on_ns, kNanoseconds);
}

Table<MatchCounts> MatchCountsTable() {
  return Table<MatchCounts>()
      .Add("matched", "", &MatchCounts::matched)
      .Add("only_off", "", &MatchCounts::only_off)
      .Add("only_on", "", &MatchCounts::only_on);
}

Table<Comparison> ComparisonTable() {
  return Table<Comparison>()
      .Nest("off", &Comparison::off, RunTable())
      .Nest("on", &Comparison::on, RunTable())
      .Nest("slowdown", &Comparison::slowdown, SlowdownTable())
      .Add("added_ns", "",
           [](const Comparison& runs) { return runs.on.totals.span_ns - runs.off.totals.span_ns; })
      .Add("parts", "", [](const Comparison& runs) { return SplitToJson(runs.parts); })
      .Nest("matched_copies", &Comparison::matched_copies, MatchedCopiesTable())
      .Nest("operations", &Comparison::operations, MatchCountsTable())
      .Add("warnings", "", &Comparison::warnings);
}

std::string HeadlineOf(const Comparison& comparison) {
  const Slowdown& slowdown = comparison.slowdown;
  return fmt::format(
      "With confidential mode on it takes {} as long. Summed time of kernels {}, of copies {}.",
      RatioText(slowdown.span), RatioText(slowdown.kernels), RatioText(slowdown.copies));
}

}  // namespace

Json ToJson(const Comparison& comparison) {
  return ToDocument("penrose-tee-comparison", ComparisonTable(), comparison);
}

std::string ToText(const Comparison& comparison) {
  return present::JoinSections({HeadlineOf(comparison) + '\n', SplitToText(comparison.parts, "On"),
                                MatchedCopiesTable().ToText(comparison.matched_copies)});
}

std::string ToPage(const Comparison& comparison) {
  return Render(present::SummaryPage{
      .title = "The measured cost of confidential mode",
      .lead = fmt::format("Off is {}, and on is {}.", comparison.off.file, comparison.on.file),
      .warnings = comparison.warnings,
      .sections = {{"Result", {HeadlineOf(comparison)}},
                   SplitToSection(comparison.parts, "On"),
                   {.title = "Copies that both runs have",
                    .table = MatchedCopiesTable().ToPageData(comparison.matched_copies),
                    .bars = {"off_ns", "on_ns"}}}});
}

}  // namespace penrose::tee
