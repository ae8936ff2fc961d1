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

struct Demo {
  std::vector<std::string> traces;
  std::vector<std::string> names;
  std::vector<std::string> weights;
  TaskOptions task;
  std::string out = "penrose-demo";
  std::string dishonest = "0";
  bool discover = false;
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
    command.Option("--out", "DIR", out, "The folder for report.html, report.json and report.csv");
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
    if (const int64_t unused = std::ranges::count(plan.GpusByWorkload(), 0); unused > 0) {
      Warn(fmt::format("only {} of {} workloads have a GPU to run on",
                       std::ssize(plan.workloads) - unused, plan.workloads.size()));
    }
    return plan;
  }

  void Run() const {
    RefuseStandardOutput({"--out", out}, "a folder");
    const simulation::DemoPlan plan = ToPlan();
    CreateFolder(out);
    for (const std::string_view format : dashboard::kExportFormats)
      RequireReplaceable("--out", Path(out) / fmt::format("report.{}", format),
                         ExportOutput(format));
    CatchInterruptions();
    Note("Making keys, and starting the servers on loopback");
    ProgressBar progress("Encrypting and sending", plan.gpus * plan.periods());
    const simulation::DemoOutcome outcome = simulation::RunDemo(plan, [&] {
      FailIfInterrupted();
      progress.Advance();
    });

    const collector::Archive& archive = outcome.archive;
    const dashboard::Query all({}, archive.task);
    const collector::Results results = DemoResults(plan, outcome);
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
      return;
    }
    Write("\n" + dashboard::ResultsToText(results));
    Print("Report: {}\n", Printable((Path(out) / "report.html").string()));
  }
};

}  // namespace

void AddDemo(Command root) {
  root.Add<Demo>("demo", "Run a whole private fleet on this machine and write its report");
}

}  // namespace penrose::cli
