#include <fmt/ranges.h>

#include "analyze/page/page.h"
#include "cli/analysis_setup.h"
#include "cli/output.h"

namespace penrose::cli {
namespace {

constexpr std::string_view kDefaultTable = "shapes";

present::Keys TableNames() { return analyze::ReportTable().ListKeys(); }

// Any of the report's tables, by the first two keys of its header. Later releases may add others.
OutputKind CsvOutput() {
  OutputKind kind{"table"};
  const auto report = analyze::ReportTable();
  for (const std::string& name : report.ListKeys()) {
    const std::string header = report.ListToCsv({}, name);
    kind.beginnings.push_back(header.substr(0, header.find(',', header.find(',') + 1) + 1));
  }
  return kind;
}

struct Analyze {
  AnalysisSetup setup;
  std::vector<std::string> traces;
  std::string html_file;
  std::string csv_file;
  std::string table = std::string(kDefaultTable);
  std::optional<int64_t> top = 8;
  bool json = false;

  void Declare(Command command) {
    command.Arguments("TRACE", traces, true,
                      "Trace files, folders or archives of them, or - for standard input");
    command.JsonFlag(json);
    command.Option("--html", "FILE", html_file,
                   "Write a page with a timeline and charts; - is standard output");
    command.Option("--csv", "FILE", csv_file, "Write a table as CSV; - is standard output");
    command.Option("--table", "NAME", table,
                   fmt::format("The table for --csv: {}", fmt::join(TableNames(), ", ")));
    command.Option("--top", top, 1, 1'000'000, "Rows to print of each table");
    setup.Declare(command);
  }

  void CheckUsage() const {
    if (std::ranges::count(TableNames(), table) == 0)
      Fail<UsageError>("--table takes one of {}, not \"{}\"", fmt::join(TableNames(), ", "),
                       Excerpt(table));
    RequireOneOnStandardOutput(json, {{"--csv", csv_file}, {"--html", html_file}});
    if (std::ranges::count(traces, "-") > 1)
      Fail<UsageError>("standard input can be read only once");
    if (csv_file.empty() && table != kDefaultTable) Fail<UsageError>("--table needs --csv");
    const auto resolved = [](const Path& path) {
      std::error_code error;
      const Path canonical = weakly_canonical(absolute(path), error);
      return error ? path : canonical;
    };
    if (!csv_file.empty() && !html_file.empty() && resolved(csv_file) == resolved(html_file))
      Fail<UsageError>("--csv and --html name the same file");
  }

  void Run() {
    CheckUsage();
    const analyze::Selection selection = setup.ToSelection();
    analyze::Team* team = setup.JoinTeam();
    if (team == nullptr) return;
    if (team->is_root()) {
      RequireReplaceable("--html", html_file, PageOutput());
      RequireReplaceable("--csv", csv_file, CsvOutput());
    }
    analyze::Analyze(traces, setup.ToOptions(), *team, selection,
                     std::bind_front(&Analyze::WriteResults, this));
  }

  void WriteResults(const analyze::Analysis& analysis, const analyze::LoadExcerpt& load) const {
    const analyze::Report report = MakeReport(analysis);
    const auto columns = analyze::ReportTable();
    WarnOfAll(report.warnings);
    if (!html_file.empty()) WriteOutput(html_file, ReportToPage(report, analysis, load, traces));
    if (!csv_file.empty()) WriteOutput(csv_file, columns.ListToCsv(report, table));
    if (html_file == "-" || csv_file == "-") return;
    Write(json ? ToText(columns.ToJson(report)) : ReportToText(report, top.value_or(1)));
  }
};

}  // namespace

void AddAnalyze(Command root, analyze::Team* team) {
  root.Add("analyze", "Show where a trace's time went, what varies, and why",
           Analyze{AnalysisSetup(team)});
}

}  // namespace penrose::cli
