#include "analyze/report/comparison.h"
#include "cli/analysis_setup.h"
#include "cli/output.h"

namespace penrose::cli {
namespace {

constexpr double kDefaultPercent = 5;

struct Diff {
  AnalysisSetup setup;
  std::string before;
  std::string after;
  std::optional<std::string> threshold;
  std::string html;
  std::optional<int64_t> top = 8;
  bool json = false;

  void Declare(Command command) {
    command.Argument("A", before, "The trace or folder from before, or its saved `analyze --json`");
    command.Argument("B", after, "The same from after");
    command.Option(
        "--threshold", "PERCENT", threshold,
        "Exit with status 1 if B's elapsed or kernel time exceeds A's by more than this");
    command.JsonFlag(json);
    command.Option("--html", "FILE", html, kPageHelp);
    command.Option("--top", top, 1, 1'000'000, "Rows to print of each table");
    setup.Declare(command);
  }

  double Percent() const {
    if (!threshold) return kDefaultPercent;
    const std::string_view text = *threshold;
    const double percent =
        ParseNumber(text.substr(0, text.size() - (text.ends_with('%') ? 1 : 0))).value_or(-1);
    if (percent < 0)
      Fail<UsageError>("--threshold takes a percentage such as 5 or 2.5%, not \"{}\"",
                       Excerpt(text));
    return percent;
  }

  // Empty except at the root, unless it is a saved report.
  std::optional<analyze::Report> ReportOn(const std::string& path,
                                          const analyze::Selection& selection,
                                          analyze::Team& team) const {
    if (auto saved = analyze::ReadSavedReport(path)) {
      if (team.is_root() && !selection.is_all() && saved->selection != selection.ToText())
        Fail("{}: a saved analysis cannot be cut; save it with `penrose analyze {}`", path,
             selection.ToText());
      return saved;
    }
    const auto analysis = analyze::Analyze({path}, setup.ToOptions(), team, selection);
    if (!analysis) return std::nullopt;
    analyze::Report report = MakeReport(*analysis);
    WarnOfAll(report.warnings);
    return report;
  }

  void Run() {
    const double percent = Percent();
    const analyze::Selection selection = setup.ToSelection();
    if (before == "-" && after == "-") Fail<UsageError>("standard input can be read only once");
    RequireOneOnStandardOutput(json, {{"--html", html}});
    analyze::Team* team = setup.JoinTeam();
    if (team == nullptr) return;
    if (team->is_root()) RequireReplaceable("--html", html, PageOutput());
    std::optional<analyze::Report> first = ReportOn(before, selection, *team);
    std::optional<analyze::Report> second = ReportOn(after, selection, *team);
    if (!team->is_root() || !first || !second) return;
    const analyze::Comparison comparison =
        Compare(*std::move(first), *std::move(second), percent / 100);
    if (!html.empty()) WriteOutput(html, ComparisonToPage(comparison, before, after));
    if (html != "-")
      Write(json ? ToText(ComparisonToJson(comparison))
                 : ComparisonToText(comparison, top.value_or(1)));
    if (threshold) RequireWithinThreshold(comparison);
  }
};

}  // namespace

void AddDiff(Command root, analyze::Team* team) {
  root.Add("diff", "Show what got slower from one trace to another", Diff{AnalysisSetup(team)});
}

}  // namespace penrose::cli
