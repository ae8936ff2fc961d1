#include "fleet/simulation/demo.h"

#include "cli/commands.h"
#include "cli/interruption.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "cli/task_options.h"
#include "cli/traces.h"
#include "common/base/text.h"
#include "fleet/dashboard/export.h"
#include "fleet/dashboard/results_text.h"
#include "fleet/dashboard/site.h"

namespace penrose::cli {
namespace {

constexpr double kMostWeight = 1e15;

// `at` is the place of the "=" in `text`.
std::pair<std::string, std::string> SplitPair(std::string_view option, std::string_view form,
                                              const std::string& text, size_t at) {
  if (at == 0 || at >= text.size() - 1 || text.empty())
    Fail<UsageError>("{} takes {}, not \"{}\"", option, form, Excerpt(text));
  return {text.substr(0, at), text.substr(at + 1)};
}

std::pair<std::string, double> ParseWeight(const std::string& text) {
  const auto [subject, number] = SplitPair("--weight", "WHAT=N", text, text.rfind('='));
  const double weight = ParseNumber(number).value_or(0);
  if (weight <= 0 || weight > kMostWeight)
    Fail<UsageError>("--weight takes a number above 0 and up to {}, not \"{}\"", kMostWeight,
                     Excerpt(number));
  return {subject, weight};
}

// A folder that is not an earlier demo's may be a real collector's.
void RequireReplaceableResults(const Path& folder) {
  if (!exists(folder)) return;
  const Path settings = folder / "collector.toml";
  RequireReplaceable("--out", settings,
                     {"demo's results", {std::string(simulation::kSavedResultsHeading)}});
  if (!exists(settings) && !is_empty(folder))
    Fail<UsageError>("--out: {} is in the way, and is not a demo's results", folder.string());
}

void Serve(const simulation::DemoOutcome& outcome) {
  collector::Options options = outcome.fleet->collector_options();
  options.provenance = outcome.archive.provenance;
  const net::Server site(options.server, dashboard::SiteRoutes(options), Log::Quiet("collector"));
  Note(
      fmt::format("The dashboard is at {}/ until you press Ctrl-C. Accept its certificate, and log "
                  "in with any name and the password {}",
                  site.address().Url(), Trim(ReadFile(options.password))));
  AwaitInterruption();
}

struct Demo {
  std::vector<std::string> traces;
  std::vector<std::string> names;
  std::vector<std::string> weights;
  TaskOptions task;
  std::string out = "penrose-demo";
  std::string dishonest = "0";
  bool discover = false;
  bool serve = false;
  bool json = false;

  void Declare(Command command) {
    command.Arguments("TRACE", traces, false,
                      std::string(kTracesHelp) + "; without any, synthetic workloads");
    command.Option("--name", "NAME=TRACE", names,
                   "Add a trace, or a folder of them, as the application NAME; may be repeated");
    command.Option(
        "--weight", "WHAT=N", weights,
        "Give each trace of an application, a file or a folder N times the GPUs; may be repeated");
    task.Declare(
        command,
        "The size of the fleet, which the traces share (default 450 for each; 50 without noise)");
    command.Flag("--discover", discover,
                 "Start with an empty catalog, run two periods and show the second");
    command.Option("--dishonest", "F", dishonest,
                   "The share of GPUs that send junk, oversized values or forged proofs");
    command.Option("--out", "DIR", out,
                   "The folder for report.html, report.json, report.csv and results");
    command.Flag("--serve", serve, "Then keep the live dashboard and the API up, until Ctrl-C");
    command.JsonFlag(json);
  }

  std::vector<simulation::Workload> ReadWorkloads(
      const protocol::TaskParameters& parameters) const {
    Note("Reading traces");
    std::vector<agent::Recording> recordings;
    std::vector<std::string> given;
    for (const std::string& text : names) {
      const auto [name, place] = SplitPair("--name", "NAME=TRACE", text, text.find('='));
      ParseOption("--name", [&name] { collector::ValidateName(name); });
      std::ranges::move(ReadAndWarn({place}, parameters), std::back_inserter(recordings));
      given.resize(recordings.size(), name);
    }
    if (!traces.empty())
      std::ranges::move(ReadAndWarn(traces, parameters), std::back_inserter(recordings));
    WarnWithoutKernels(agent::FilesWithoutKernels(recordings), "its GPUs report as idle");
    simulation::NamedWorkloads named = simulation::NameWorkloads(recordings, given);
    WarnOfAll(named.warnings);
    for (const std::string& note : named.notes) Note(note);
    return std::move(named.workloads);
  }

  simulation::DemoPlan ToPlan() const {
    simulation::WorkloadReader read;
    if (!traces.empty() || !names.empty()) read = std::bind_front(&Demo::ReadWorkloads, this);
    if (discover && !names.empty())
      Fail<UsageError>("--discover starts without names, so it takes no --name");
    simulation::DemoRequest request{.task = task.ApplyTo(UsualParameters()),
                                    .gpus = task.gpus,
                                    .discover = discover,
                                    .dishonest = NumberWithin("--dishonest", dishonest, 0, 1)};
    for (const std::string& text : weights) request.weights.push_back(ParseWeight(text));
    simulation::DemoPlan plan = simulation::PlanDemo(request, read);
    const int64_t wanted = std::ranges::count_if(
        plan.workloads, [](const simulation::Workload& one) { return one.WeightIn(0) > 0; });
    const int64_t running =
        std::ssize(plan.workloads) - std::ranges::count(plan.GpusByWorkload(), 0);
    if (running < wanted)
      Warn(fmt::format("only {} of {} workloads have a GPU to run on", running, wanted));
    return plan;
  }

  void Run() const {
    RefuseStandardOutput({"--out", out}, "a folder");
    const simulation::DemoPlan plan = ToPlan();
    CreateFolder(out);
    for (const std::string_view format : dashboard::kExportFormats)
      RequireReplaceable("--out", Path(out) / fmt::format("report.{}", format),
                         ExportOutput(format));
    const Path saved = Path(out) / "results";
    RequireReplaceableResults(saved);
    CatchInterruptions();
    Note("Making keys, and starting the servers on loopback");
    ProgressBar progress("Sending reports", plan.gpus * plan.periods());
    const simulation::DemoOutcome outcome = simulation::RunDemo(plan, [&] {
      FailIfInterrupted();
      progress.Advance();
    });

    const collector::Archive& archive = outcome.archive;
    const dashboard::Query all({}, archive);
    const collector::Results results = DemoResults(outcome);
    SaveResults(outcome, saved);
    for (const std::string_view format : dashboard::kExportFormats) {
      WriteFile(Path(out) / fmt::format("report.{}", format),
                dashboard::Export(archive, all, results, format));
    }
    if (outcome.slots_compared > 0) {
      const char* const without_noise =
          plan.task.scheme->steps > 0 ? "are within the rounding of" : "equal";
      Note(fmt::format("All {} decrypted slots {} the {}sums made in the clear",
                       outcome.slots_compared,
                       plan.task.guarantee ? "are within the noise of" : without_noise,
                       outcome.rejected > 0 ? "honest GPUs' " : ""));
    }
    if (json) {
      Write(dashboard::Export(archive, all, results, "json"));
    } else {
      Write("\n" + dashboard::ResultsToText(results));
      Print("Report: {}\n", Printable((Path(out) / "report.html").string()));
      Print("Ask it more: penrose {} --dir {}\n",
            plan.shown_periods > 1 ? "changes" : "whatif --class gemm",
            Printable(ShellWord(saved.string())));
    }
    if (serve) Serve(outcome);
  }
};

}  // namespace

void AddDemo(Command root) {
  root.Add<Demo>("demo", "Run a whole private fleet on this machine and write its report");
}

}  // namespace penrose::cli
