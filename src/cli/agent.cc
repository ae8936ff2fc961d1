#include <fmt/format.h>
#include <pwd.h>

#include <cmath>

#include "cli/commands.h"
#include "cli/output.h"
#include "cli/stop_signal.h"
#include "fleet/roles/agent/monitor.h"
#include "fleet/roles/agent/overview.h"
#include "fleet/roles/agent/report_log.h"
#include "fleet/roles/agent/view/view_client.h"
#include "trace/exporters/recording_writer.h"

namespace penrose::cli {
namespace {

struct Agent {
  std::vector<std::string> actions;
  std::string dir = ".";
  std::optional<int64_t> last = 100;
  bool is_strict = false;
  std::string job;
  std::string user;
  std::string seconds;
  std::string output;
  bool json = false;

  void Declare(Command command) {
    command.Arguments("ACTION", actions, false,
                      "None to serve; or status, log (what was sent), pause, resume, update, or a "
                      "job's report or trace");
    command.ShowChoices("ACTION", "status|log|pause|resume|update|report|trace");
    command.DirOption(dir, "The agent's folder, or the one that `penrose init` made");
    command.Option("--last", last, 1, 1'000'000, "How many reports `log` shows");
    command.Flag("--strict", is_strict,
                 "Make `status` and `log` exit with 1 if they name a problem");
    command.Option("--job", "ID", job,
                   "For `report` and `trace`: Slurm's id, $PENROSE_JOB or a pid");
    command.Option("--user", "USER", user, "Whose job, if several users have one of that id");
    command.Option("--seconds", "N", seconds, "For how long to `trace`; 5 unless given");
    command.Option("--output", "FILE", output,
                   "The recording of `trace`; gzipped if FILE ends in .gz");
    command.JsonFlag(json);
  }

  void RequireFittingOptions(const std::string& action) const {
    if (std::ranges::count(
            std::array{"", "status", "log", "pause", "resume", "update", "report", "trace"},
            action) == 0) {
      Fail<UsageError>(
          "the agent's actions are status, log, pause, resume, update, report and trace, not "
          "\"{}\"",
          action);
    }
    const bool is_about_job = action == "report" || action == "trace";
    if (is_strict && action != "status" && action != "log")
      Fail<UsageError>("--strict is for `agent status` and `agent log`");
    if (!is_about_job && !(job + user).empty())
      Fail<UsageError>("--job and --user are for `agent report` and `agent trace`");
    if (action != "trace" && !(seconds + output).empty())
      Fail<UsageError>("--seconds and --output are for `agent trace`");
    if (is_about_job && (job.empty() || job.size() > 200))
      Fail<UsageError>("`agent {}` needs --job, with an id of 1 to 200 bytes", action);
    if (action == "trace" && output.empty()) Fail<UsageError>("`agent trace` needs --output");
  }

  // Users need not be able to read the agent's folder. They reach it where their programs do.
  Path ViewSocket() const {
    try {
      if (dir != ".") return agent::ViewSocketBeside(agent::Options::Load(dir).socket);
    } catch (const std::runtime_error& error) {
      Warn(fmt::format("{}; trying the usual socket", error.what()));
    }
    return agent::ViewSocketBeside(live::AgentSocket());
  }

  agent::ViewRequest Request() const {
    agent::ViewRequest request{.job = job, .uid = ParseInteger(user)};
    if (user.empty() || request.uid) return request;
    const passwd* entry = getpwnam(user.c_str());
    if (entry == nullptr) Fail("there is no user \"{}\"", Excerpt(user));
    request.uid = entry->pw_uid;
    return request;
  }

  void Trace() const {
    const double duration = seconds.empty() ? 5 : ParseNumber(seconds).value_or(0);
    if (duration < 0.001 || duration > agent::kMaxTraceSeconds) {
      Fail<UsageError>("--seconds takes seconds from 0.001 to {}, not \"{}\"",
                       agent::kMaxTraceSeconds, Excerpt(seconds));
    }
    RefuseStandardOutput({"--output", output}, "a recording");
    for (const Path& file : {Path(output), trace::RecordingWriter::DraftFor(output)})
      RequireReplaceable("--output", file, RecordingOutput());
    agent::ViewRequest request = Request();
    request.trace_ns = std::llround(duration * kSecondNs);
    trace::RecordingWriter recording(output, SystemClock().NowNs());
    agent::ViewAnswer answer = AskAgent(ViewSocket(), request, &recording);
    recording.Finish();
    WarnOfAll(answer.warnings);
    answer.json["output"] = output;
    Write(json ? ToText(answer.json)
               : fmt::format("{}The recording is in {}.\n", answer.text, output));
  }

  void RequireHealth(const std::vector<std::string>& problems) const {
    if (is_strict && !problems.empty()) Fail("{}", Printable(problems.front()));
  }

  void ActOnState(const std::string& action, const agent::Options& options) const {
    const agent::StateFolder state(options.state_folder);
    if (action == "status") {
      const agent::Overview overview = agent::ReadOverview(state, options.task.id());
      Write(json ? ToText(OverviewToJson(overview)) : OverviewToText(overview));
      if (is_strict && !overview.is_running) Fail("the agent is not running");
      RequireHealth(overview.problems);
    } else if (action == "log") {
      const agent::ReportLog log = agent::ReadReportLog(state, options.task, last.value_or(1));
      Write(json ? ToText(ReportLogToJson(log)) : ReportLogToText(log));
      RequireHealth(log.problems);
    } else {
      const bool pauses = action == "pause";
      state.SetPaused(pauses);
      const char* words =
          pauses ? "Paused: within a second, nothing more is measured or sent.\n" : "Resumed.\n";
      Write(json ? ToText({{"paused", pauses}}) : words);
    }
  }

  // What a running agent does by itself, for a machine that only has `submit` or `run`.
  void Update(const agent::Options& options, const Clock& clock) const {
    SystemRandom random;
    agent::Reporter reporter(options, clock, random);
    const agent::Outlook outlook = AskForNews(options, reporter, clock);
    if (!outlook.refusal.empty()) Fail("the agent {}", OutlookToText(outlook));
    const std::string expires = FormatUtc(outlook.directory_expires);
    if (!json) {
      Print("The key directory lasts until {}.\nThe agent {}.\n", expires, OutlookToText(outlook));
      return;
    }
    Write(ToText(
        {{"task", ToHex(options.task.id())},
         {"directory_expires", expires},
         {"successor", outlook.successor ? Json(ToHex(*outlook.successor)) : Json()},
         {"switches_at", outlook.switches_at ? Json(FormatUtc(*outlook.switches_at)) : Json()}}));
  }

  void Serve(const Clock& clock) const {
    const agent::Options configured = agent::Options::Load(dir);
    const StopSignal stop;
    const Descriptor stopped = stop.OpenDescriptor();
    SystemRandom random;
    const Log log("agent");
    while (agent::Monitor(ForMeasuring(configured, clock.Now()), clock, random, log)
               .Run(stopped.get())) {
    }
  }

  void Run() const {
    const SystemClock clock;
    const std::string action = fmt::format("{}", fmt::join(actions, " "));
    RequireFittingOptions(action);
    if (action == "report") {
      const agent::ViewAnswer answer = AskAgent(ViewSocket(), Request());
      Write(json ? ToText(answer.json) : answer.text);
    } else if (action == "trace") {
      Trace();
    } else if (action.empty()) {
      Serve(clock);
    } else {
      const agent::Options options = ForMeasuring(agent::Options::Load(dir), clock.Now());
      action == "update" ? Update(options, clock) : ActOnState(action, options);
    }
  }
};

}  // namespace

void AddAgent(Command root) {
  root.Add<Agent>("agent", "Watch this machine's GPUs, and report for each once a period");
}

}  // namespace penrose::cli
