#include <fmt/ranges.h>

#include "analyze/report.h"
#include "cli/analysis_setup.h"
#include "cli/analysis_text.h"
#include "cli/output.h"

namespace penrose::cli {
namespace {

struct Analyze {
  AnalysisSetup setup;
  std::vector<std::string> traces;
  std::string html_file;
  std::string csv_file;
  std::string table = std::string(analyze::kReportTables[0]);
  std::optional<int64_t> top = 8;
  bool json = false;

  void Declare(Command command) {
    command.Arguments("TRACE", traces, true,
                      "Trace files, folders to search for them, or - for standard input");
    command.JsonFlag(json);
    command.Option("--html", "FILE", html_file, "Write a page with a timeline and charts");
    command.Option("--csv", "FILE", csv_file, "Write a table as CSV; - is standard output");
    command.Option("--table", "NAME", table,
                   fmt::format("The table for --csv: {}", fmt::join(analyze::kReportTables, ", ")));
    command.Option("--top", top, 1, 1'000'000, "Rows to print of each table");
    setup.Declare(command);
  }

  void CheckUsage() const {
    if (std::ranges::count(analyze::kReportTables, table) == 0)
      Fail<UsageError>("--table takes one of {}, not \"{}\"",
                       fmt::join(analyze::kReportTables, ", "), Excerpt(table));
    if (json && csv_file == "-")
      Fail<UsageError>("--json and --csv - cannot share standard output");
    if (std::ranges::count(traces, "-") > 1)
      Fail<UsageError>("standard input can be read only once");
    if (csv_file.empty() && table != analyze::kReportTables[0])
      Fail<UsageError>("--table needs --csv");
    if (!csv_file.empty() && csv_file == html_file)
      Fail<UsageError>("--csv and --html name the same file");
  }

  void Run() {
    CheckUsage();
    analyze::Team* team = setup.JoinTeam();
    if (team != nullptr && team->is_root()) {
      RequireReplaceable("--html", html_file, PageOutput());
      if (csv_file != "-")
        RequireReplaceable("--csv", csv_file,
                           {"table",
                            {"name,class,", "name,samples,", "class,kernels,", "file,rank,",
                             "file,format,", "rank,kernels,", "rank,step,", "range,is_data_loader,",
                             "direction,count,", "start_ns,end_ns,"}});
    }
    const auto result =
        team == nullptr ? std::nullopt : analyze::Analyze(traces, setup.ToOptions(), *team);
    if (!result) return;
    const Json report = MakeReport(*result);
    WarnOfAll(report["warnings"]);
    if (!html_file.empty()) WriteFile(html_file, RenderPage(*result, report));
    if (csv_file == "-") {
      Write(analyze::RowsToCsv(report[table]));
      return;
    }
    if (!csv_file.empty()) WriteFile(csv_file, analyze::RowsToCsv(report[table]));
    Write(json ? ToText(report) : ReportToText(report, top.value_or(1)));
  }
};

}  // namespace

void AddAnalyze(Command root, analyze::Team* team) {
  root.Add("analyze", "Show where a trace's time went, what varies, and why",
           Analyze{AnalysisSetup(team)});
}

}  // namespace penrose::cli
