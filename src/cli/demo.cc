#include "fleet/simulation/demo.h"

#include "cli/commands.h"
#include "cli/interruption.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "cli/results_table.h"
#include "cli/task_options.h"
#include "cli/traces.h"
#include "common/base/text.h"
#include "fleet/dashboard/export.h"
#include "fleet/privacy/sizing.h"

namespace penrose::cli {
namespace {

constexpr int64_t kDefaultGpusPerWorkload = 50;
constexpr int64_t kMostDefaultGpus = 2000;
// Enough for errors of about two points.
constexpr int64_t kNoisedGpusPerWorkload = 500;
constexpr int64_t kMostNoisedGpus = 8000;

// Recordings of one application all take the name of the first.
std::vector<simulation::Workload> ReadWorkloads(const std::vector<std::string>& traces,
                                                const protocol::TaskParameters& task) {
  Note("Reading traces");
  const std::vector<agent::Recording> recordings = ReadRecordings(traces, task);
  WarnWithoutKernels(recordings, "its GPUs report as idle");
  std::vector<simulation::Workload> workloads;
  workloads.reserve(recordings.size());
  for (const agent::Recording& recording : recordings)
    workloads.push_back({.observation = recording.observation});
  ApplicationNamer namer;
  for (const std::vector<size_t>& group : GroupRecordings(recordings)) {
    const std::string name = namer.NameAfter(recordings[group[0]].path);
    for (const size_t member : group) workloads[member].name = name;
    if (group.size() > 1)
      Note(fmt::format("{} traces are of one application, shown as {}", group.size(), name));
  }
  return workloads;
}

std::string DescribeDemo(const simulation::DemoPlan& plan, bool is_synthetic, int64_t released) {
  std::string note =
      fmt::format("A demonstration: {} replayed {}.", Count(plan.gpus, "simulated GPU"),
                  is_synthetic ? "synthetic workloads, whose figures are made up"
                               : Count(std::ssize(plan.workloads), "recorded trace"));
  if (plan.task.guarantee) {
    note += fmt::format(" A cohort of fewer than about {} reports joins \"other\", or is withheld.",
                        privacy::Calibrate(plan.task).threshold);
  } else if (released < plan.gpus) {
    note += fmt::format(" The aggregator withheld {}, too few for a cohort of {}.",
                        Count(plan.gpus - released, "report"), plan.task.min_cohort);
  }
  return note;
}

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
                 "The size of the fleet; GPU i replays trace i mod n (default 500 for each; 50 "
                 "without noise)");
    command.Flag("--discover", discover,
                 "Start with an empty catalog, run two periods and show the second");
    command.Option("--out", "DIR", out, "The folder for report.html, report.json and report.csv");
    command.JsonFlag(json);
  }

  simulation::DemoPlan ToPlan() const {
    simulation::DemoPlan plan{.task = task.ApplyTo(UsualParameters()), .discover = discover};
    // More workloads would make a fleet of a given size too thin for its cohorts.
    const auto read = [&] {
      plan.workloads = traces.empty() ? simulation::SyntheticWorkloads(*plan.task.layout,
                                                                       plan.task.fingerprint_seed,
                                                                       /*has_extras=*/!task.gpus)
                                      : ReadWorkloads(traces, plan.task);
    };
    // Noise makes it the compact layout in all but very large demonstrations.
    const bool picks_layout = task.layout.empty() && plan.task.guarantee;
    if (picks_layout) plan.task.layout = &profile::Layout::Compact();
    read();
    const int64_t workloads = std::ssize(plan.workloads);
    plan.gpus = task.gpus.value_or(
        plan.task.guarantee ? std::min(kNoisedGpusPerWorkload * workloads, kMostNoisedGpus)
                            : std::min(kDefaultGpusPerWorkload * workloads, kMostDefaultGpus));
    const profile::Layout& suited = privacy::LayoutFor(
        plan.task, static_cast<double>(plan.gpus) / static_cast<double>(workloads));
    if (picks_layout && std::exchange(plan.task.layout, &suited) != &suited) read();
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
    collector::Results results = PoolResults(archive, archive.periods);
    results.synthetic = traces.empty();
    results.note = DescribeDemo(plan, results.synthetic, results.fleet.reports);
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
    Write("\n");
    PrintResults(results);
    Print("Report: {}\n", Printable((Path(out) / "report.html").string()));
  }
};

}  // namespace

void AddDemo(Command root) {
  root.Add<Demo>("demo", "Run a whole private fleet on this machine and write its report");
}

}  // namespace penrose::cli
