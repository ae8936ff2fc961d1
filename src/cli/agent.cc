#include <fmt/format.h>

#include "cli/commands.h"
#include "cli/live_output.h"
#include "cli/output.h"
#include "cli/stop_signal.h"
#include "common/base/text.h"
#include "fleet/roles/agent/monitor.h"
#include "fleet/roles/agent/status.h"
#include "present/text.h"

namespace penrose::cli {
namespace {

using agent::SpooledReport;

void PrintGpus(const Json& gpus) {
  for (const Json& gpu : gpus) {
    const std::vector<std::string> counters = gpu.at("counters");
    Print("\n{} ({})\n  measured: {}\n", TextMember(gpu, "name"), TextMember(gpu, "uuid"),
          fmt::join(counters, ", "));
    for (const auto& [counter, reason] : gpu.at("missing").items())
      Print("  no {}: {}\n", counter, reason.get<std::string>());
  }
}

void PrintSpending(const Json& gpus) {
  if (!gpus.empty()) Write("Privacy spent:\n");
  for (const Json& gpu : gpus) {
    Print("  {}: {} since {}, {}\n", TextMember(gpu, "gpu_uuid").substr(0, 12),
          Count(gpu.at("reports"), "report"), TextMember(gpu, "since"),
          gpu.at("epsilon").is_null()
              ? "some or all without noise"
              : fmt::format("together epsilon {:.4g} and delta {:.4g}",
                            gpu["epsilon"].get<double>(), gpu["delta"].get<double>()));
  }
}

void ShowStatus(const agent::Options& options, const agent::StateFolder& state, bool json) {
  Json status = Json::object();
  if (exists(state.status())) {
    status = About(state.status().string(), [&] {
      return ParseDocument(ReadFile(state.status()), agent::kStatusFormat, agent::kStatusVersion);
    });
  }
  const bool is_running = !state.TryLock().is_open();
  std::map<std::string, int64_t> reports;
  std::vector<agent::Spending> spent;
  if (exists(state.spool())) {
    agent::Spool spool(state.spool(), options.task.id());
    reports = spool.CountByState();
    spent = spool.Spent();
  }
  status["privacy_spent"] = agent::DescribeSpending(spent);
  status.update({{"running", is_running}, {"paused", state.IsPaused()}, {"reports", reports}});
  if (json) {
    Write(ToText(status));
    return;
  }
  Print("The agent is {}{}.\n", is_running ? "running" : "not running",
        state.IsPaused() ? ", and paused" : "");
  for (const auto& [name, count] : reports) Print("  {}: {}\n", name, Count(count, "report"));
  PrintSpending(status["privacy_spent"]);
  if (!is_running || !status.contains("gpus")) return;
  const Json& sampling = status.at("sampling");
  Print("It traces {:.3g}% of jobs for {} in every {} or more, at an assumed cost of {:.3g}%.\n",
        100 * sampling.at("share").get<double>(), FormatNanoseconds(sampling.at("window_ns")),
        FormatNanoseconds(sampling.at("shortest_slot_ns")),
        100 * sampling.at("expected_overhead").get<double>());
  PrintGpus(status["gpus"]);
  Write("\n" + DescribeProcesses(status.at("processes")));
}

std::string_view KindOf(const profile::Fingerprint& fingerprint) {
  if (fingerprint == profile::Fingerprint::Idle()) return "idle";
  if (fingerprint == profile::Fingerprint::Untraced()) return "untraced";
  return fingerprint == profile::Fingerprint() ? "private" : "traced";
}

void ShowLog(const agent::Options& options, const agent::StateFolder& state, int64_t last,
             bool json) {
  std::vector<SpooledReport> reports;
  if (exists(state.spool())) reports = agent::Spool(state.spool(), options.task.id()).Latest(last);
  Json entries = Json::array();
  present::TextTable table("<<<<<><");
  table.Add({"Period", "GPU", "State", "Time", "Kind", "Active", "Process (not sent)"});
  for (const SpooledReport& report : reports) {
    const profile::Observation& observation = report.draft.observation;
    const std::string time = FormatUtc(report.time_ns / kSecondNs);
    const std::string kind(KindOf(observation.fingerprint));
    entries.push_back(
        {{"period", report.period},
         {"gpu_uuid", report.gpu_uuid},
         {"state", report.state},
         {"time", time},
         {"attempts", report.attempts},
         {"problem", report.problem.empty() ? Json() : Json(report.problem)},
         {"kind", kind},
         {"active_ns", report.draft.active_ns},
         {"command", Excerpt(report.draft.identity.command, 200)},
         {"visible",
          {{"gpu", observation.gpu.name()},
           {"fingerprint", ToHex(observation.fingerprint.Encode())}}},
         {"histograms",
          json ? ProfileToJson(options.task.layout(), observation.profile) : Json()}});
    table.Add({std::to_string(report.period), report.gpu_uuid.substr(0, 12), report.state, time,
               kind, FormatNanoseconds(static_cast<double>(report.draft.active_ns)),
               Excerpt(report.draft.identity.command, 50)});
  }
  if (json) {
    Write(ToText({{"task", ToHex(options.task.id())}, {"reports", entries}}));
  } else if (reports.empty()) {
    Write("There are no reports yet.\n");
  } else {
    Write(table.ToText());
  }
}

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
      ShowStatus(options, state, json);
    } else if (action == "log") {
      ShowLog(options, state, last.value_or(1), json);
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
