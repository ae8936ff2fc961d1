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

struct Demo {
  std::vector<std::string> traces;
  TaskOptions task;
  std::string out = "penrose-demo";
  bool discover = false;
  bool json = false;

  void Declare(Command command) {
    command.Arguments("TRACE", traces, false,
                      std::string(kTracesHelp) + "; without any, synthetic workloads");
    task.Declare(command,
                 "The size of the fleet; GPU i replays trace i mod n (default 425 for each; 50 "
                 "without noise)");
    command.Flag("--discover", discover,
                 "Start with an empty catalog, run two periods and show the second");
    command.Option("--out", "DIR", out, "The folder for report.html, report.json and report.csv");
    command.JsonFlag(json);
  }

  std::vector<simulation::Workload> ReadWorkloads(
      const protocol::TaskParameters& parameters) const {
    Note("Reading traces");
    const std::vector<agent::Recording> recordings = ReadAndWarn(traces, parameters);
    WarnWithoutKernels(agent::FilesWithoutKernels(recordings), "its GPUs report as idle");
    simulation::NamedWorkloads named = simulation::NameWorkloads(recordings);
    for (const std::string& note : named.notes) Note(note);
    return std::move(named.workloads);
  }

  simulation::DemoPlan ToPlan() const {
    simulation::WorkloadReader read;
    if (!traces.empty()) read = std::bind_front(&Demo::ReadWorkloads, this);
    simulation::DemoPlan plan = simulation::PlanDemo(
        {.task = task.ApplyTo(UsualParameters()), .gpus = task.gpus, .discover = discover}, read);
    if (plan.gpus < std::ssize(plan.workloads)) {
      Warn(fmt::format("only the first {} of {} workloads have a GPU to run on", plan.gpus,
                       plan.workloads.size()));
    }
    return plan;
  }

  void Run() const {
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
      Note(fmt::format("All {} decrypted slots {} the sums made in the clear",
                       outcome.slots_compared,
                       plan.task.guarantee ? "are within the noise of" : "equal"));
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
