#include <fstream>

#include "analyze/comparison.h"
#include "analyze/report.h"
#include "cli/analysis_setup.h"
#include "cli/analysis_text.h"
#include "cli/output.h"

namespace penrose::cli {
namespace {

constexpr double kDefaultPercent = 5;

// Empty unless the file is the output of `analyze --json`.
std::optional<Json> ReadSavedReport(const std::string& path) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) return std::nullopt;
  std::ifstream file(path, std::ios::binary);
  std::string text(100, '\0');
  file.read(text.data(), std::ssize(text));
  // With its keys sorted, it starts with the anomalies.
  if (!Contains(text, fmt::format("\"{}\"", analyze::kReportFormat)) &&
      !Contains(text, "\"anomalies\":"))
    return std::nullopt;
  text.append(std::istreambuf_iterator<char>(file), {});
  return About(
      path, [&] { return ParseDocument(text, analyze::kReportFormat, analyze::kReportVersion); });
}

struct Diff {
  AnalysisSetup setup;
  std::string before;
  std::string after;
  std::optional<std::string> threshold;
  std::optional<int64_t> top = 8;
  bool json = false;

  void Declare(Command command) {
    command.Argument("A", before, "The trace or folder from before, or its saved `analyze --json`");
    command.Argument("B", after, "The same from after");
    command.Option(
        "--threshold", "PERCENT", threshold,
        "Exit with status 1 if B's elapsed or kernel time exceeds A's by more than this");
    command.JsonFlag(json);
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

  // Null except at the root.
  Json ReportOn(const std::string& path, analyze::Team& team) const {
    if (std::optional<Json> saved = ReadSavedReport(path)) return *std::move(saved);
    const std::optional<analyze::Analysis> result =
        analyze::Analyze({path}, setup.ToOptions(), team);
    if (!result) return nullptr;
    Json report = MakeReport(*result);
    WarnOfAll(report["warnings"]);
    return report;
  }

  void Run() {
    const double percent = Percent();
    if (before == "-" && after == "-") Fail<UsageError>("standard input can be read only once");
    analyze::Team* team = setup.JoinTeam();
    if (team == nullptr) return;
    const Json first = ReportOn(before, *team);
    const Json second = ReportOn(after, *team);
    if (!team->is_root()) return;
    const Json comparison = analyze::Compare(first, second, percent / 100);
    Write(json ? ToText(comparison) : ComparisonToText(comparison, top.value_or(1)));
    if (!threshold) return;
    if (comparison["slower"] == true)
      Fail("B's elapsed or kernel time exceeds A's by more than {}%", percent);
    // What is missing from a trace would pass for time saved.
    if (comparison["partial"] == true) Fail("B is partial, so it cannot pass the threshold");
    if (second["files"].size() < first["files"].size())
      Fail("B has fewer traces than A, so it cannot pass the threshold");
  }
};

}  // namespace

void AddDiff(Command root, analyze::Team* team) {
  root.Add("diff", "Show what got slower from one trace to another", Diff{AnalysisSetup(team)});
}

}  // namespace penrose::cli
