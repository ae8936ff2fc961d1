#include <fmt/format.h>
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/stop_signal.h"
#include "fleet/roles/agent/monitor.h"
#include "fleet/roles/agent/overview.h"
#include "fleet/roles/agent/report_log.h"

namespace penrose::cli {
namespace {

struct Agent {
  std::vector<std::string> actions;
  std::string dir = ".";
  std::optional<int64_t> last = 100;
  bool json = false;

  void Declare(Command command) {
    command.Arguments("ACTION", actions, false,
                      "None to serve; or status, log (what was sent), pause or resume");
    command.ShowChoices("ACTION", "status|log|pause|resume");
    command.DirOption(dir, "The agent's folder, or the one that `penrose init` made");
    command.Option("--last", last, 1, 1'000'000, "How many reports `log` shows");
    command.JsonFlag(json);
  }

  void Run() const {
    const std::string action = fmt::format("{}", fmt::join(actions, " "));
    if (std::ranges::count(std::array{"", "status", "log", "pause", "resume"}, action) == 0)
      Fail<UsageError>("the agent's actions are status, log, pause and resume, not \"{}\"", action);
    const agent::Options options = agent::Options::Load(dir);
    if (action.empty()) {
      const StopSignal stop;
      const SystemClock clock;
      SystemRandom random;
      agent::Monitor(options, clock, random, Log("agent")).Run(stop.OpenDescriptor().get());
      return;
    }
    const agent::StateFolder state(options.state_folder);
    if (action == "status") {
      const agent::Overview overview = agent::ReadOverview(state, options.task.id());
      Write(json ? ToText(OverviewToJson(overview)) : OverviewToText(overview));
    } else if (action == "log") {
      const agent::ReportLog log = agent::ReadReportLog(state, options.task, last.value_or(1));
      Write(json ? ToText(ReportLogToJson(log)) : ReportLogToText(log));
    } else {
      const bool pauses = action == "pause";
      state.SetPaused(pauses);
      const char* words =
          pauses ? "Paused: within a second, nothing more is measured or sent.\n" : "Resumed.\n";
      Write(json ? ToText({{"paused", pauses}}) : words);
    }
  }
};

}  // namespace

void AddAgent(Command root) {
  root.Add<Agent>("agent", "Watch this machine's GPUs, and report for each once a period");
}

}  // namespace penrose::cli
