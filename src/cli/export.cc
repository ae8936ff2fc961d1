#include "fleet/dashboard/export.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/results_options.h"
#include "common/base/text.h"
#include "fleet/dashboard/results_csv.h"
#include "fleet/dashboard/results_text.h"

namespace penrose::cli {
namespace {

struct Export {
  ResultsOptions results;
  std::string format;
  std::string table;
  std::string out;
  std::optional<int64_t> period;

  void Declare(Command command) {
    command.Option("--format", "json|csv|html", format,
                   "By default as --out ends, or else a summary table");
    command.Option("--table", "bins|applications", table,
                   "What the CSV has a row for (default bins)");
    command.Option("--out", "FILE", out, "Write to this file instead of standard output");
    command.Option("--period", period, 0, INT64_MAX, "Only the period with this number");
    command.Option("--group", "application|gpu", results.fields["group"],
                   "One row for each; not for HTML");
    command.Option("--before", "FROM..TO", results.fields["before"],
                   "For HTML, the earlier span to compare; by default the first half");
    command.Option("--after", "FROM..TO", results.fields["after"], "The later span, likewise");
    results.Declare(command, "all");
  }

  // Empty for the summary table.
  std::string ChosenFormat() const {
    if (results.json && out.empty()) {
      if (!format.empty() && format != "json")
        Fail<UsageError>("--json contradicts --format {}", Excerpt(format));
      return "json";
    }
    if (format.empty() && out.empty()) return "";
    std::string chosen = ToLower(format.empty() ? out.substr(out.rfind('.') + 1) : format);
    if (std::ranges::count(dashboard::kExportFormats, chosen) == 0) {
      Fail<UsageError>("give --format as json, csv or html, or an --out that ends in one of them");
    }
    return chosen;
  }

  bool Has(const std::string& field) const { return !results.fields.at(field).empty(); }

  void CheckUsage(const std::string& chosen) const {
    if (period && (Has("last") || Has("from") || Has("to")))
      Fail<UsageError>("give either --period or --last, --from and --to");
    if (!table.empty() && (chosen != "csv" || (table != "bins" && table != "applications")))
      Fail<UsageError>("--table is for CSV, and takes bins or applications");
    if (chosen == "html" && (Has("gpu") || Has("group")))
      Fail<UsageError>("the HTML file holds every GPU model and group; choose in the page");
    if (chosen != "html" && (Has("before") || Has("after")))
      Fail<UsageError>("--before and --after are for HTML; `penrose changes` compares two spans");
  }

  void WriteAs(const std::string& chosen, const collector::Archive& archive,
               const dashboard::Query& query) const {
    // The database exists by now, so --out cannot name it.
    RequireReplaceable("--out", out, ExportOutput(chosen));
    if (period && std::ranges::count(archive.periods, *period) == 0)
      Fail("the collector has no results for period {}", *period);
    const collector::Results pooled = PoolResults(archive, query.Periods(archive));
    const collector::Results narrowed = query.Narrow(pooled);
    WarnOfAll(dashboard::DescribeGaps(archive, narrowed));
    if (chosen.empty()) {
      Write(dashboard::ResultsToText(narrowed));
      return;
    }
    const std::string text = table == "applications"
                                 ? dashboard::ApplicationsToCsv(narrowed)
                                 : dashboard::Export(archive, query, pooled, chosen);
    if (out.empty()) {
      Write(text);
      return;
    }
    WriteOutput(out, text);
    if (results.json) Write(dashboard::ExportJson(narrowed).Whole());
  }

  void Run() const {
    RequireOneOnStandardOutput(results.json, {{"--out", out}});
    const std::string chosen = ChosenFormat();
    CheckUsage(chosen);
    ResultsOptions asked = results;
    if (period) asked.fields["from"] = asked.fields["to"] = std::to_string(*period);
    asked.Open(std::bind_front(&Export::WriteAs, this, chosen));
  }
};

}  // namespace

void AddExport(Command root) {
  root.Add<Export>("export", "Write the collector's results as JSON, CSV or one HTML file");
}

}  // namespace penrose::cli
