#include "dashboard/export.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/results_table.h"
#include "collector/options.h"

namespace penrose::cli {
namespace {

struct Export {
  std::string dir = ".";
  std::string format;
  std::string out;
  std::optional<int64_t> period;
  std::optional<int64_t> last;
  bool json = false;

  void Declare(Command command) {
    command.DirOption(dir, "The collector's folder, or the one that `penrose init` made");
    command.Option("--format", "FORMAT", format,
                   "json, csv or html; by default as --out ends, or else a summary table");
    command.Option("--out", "FILE", out, "Write to this file instead of standard output");
    command.Option("--period", period, 0, INT64_MAX, "Only the period with this number");
    command.Option("--last", last, 1, INT64_MAX,
                   "Only the latest N periods; by default all are pooled");
    command.JsonFlag(json);
  }

  // Empty for the summary table.
  std::string ChosenFormat() const {
    if (json && out.empty()) {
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

  std::vector<protocol::Period> ChosenPeriods(std::vector<protocol::Period> stored) const {
    if (period) {
      if (std::ranges::count(stored, *period) == 0)
        Fail("the collector has no results for period {}", *period);
      return {*period};
    }
    if (last && *last < std::ssize(stored)) stored.erase(stored.begin(), stored.end() - *last);
    return stored;
  }

  void Run() const {
    if (period && last) Fail<UsageError>("give either --period or --last");
    const std::string chosen = ChosenFormat();
    const collector::Options options = collector::Options::Load(dir);
    collector::Store store(options.database, options.task.id());
    const collector::Results results =
        collector::PoolResults(options.task, store, ChosenPeriods(store.Periods()));
    if (results.periods.empty()) {
      const protocol::TaskParameters& parameters = options.task.parameters();
      Warn(
          fmt::format("there are no results yet: they come when a period with {} {} has closed and "
                      "`penrose collector` has fetched it",
                      parameters.guarantee ? "about" : "at least",
                      Count(privacy::Calibrate(parameters).threshold, "report")));
    }
    for (const collector::Quarantined& sum : results.quarantined) {
      Warn(fmt::format("left out the sum for {} ({}) in period {}, because {}", sum.name, sum.gpu,
                       sum.period, sum.reason));
    }
    if (chosen.empty()) {
      PrintResults(results);
      return;
    }
    const std::string text = dashboard::Export(results, chosen);
    if (out.empty()) {
      Write(text);
      return;
    }
    WriteFile(out, text);
    if (json) Write(dashboard::Export(results, "json"));
  }
};

}  // namespace

void AddExport(Command root) {
  root.Add<Export>("export", "Write the collector's results as JSON, CSV or one HTML file");
}

}  // namespace penrose::cli
