#include <fmt/format.h>

#include <cmath>
#include <iostream>

#include "capture/live/procfs.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/traces.h"
#include "common/base/text.h"
#include "fleet/roles/agent/following.h"
#include "fleet/roles/agent/run_reports.h"
#include "fleet/roles/agent/run_summary.h"
#include "fleet/roles/agent/supervisor.h"
#include "trace/exporters/recording_writer.h"
#include "trace/model/fan_out.h"

namespace penrose::cli {
namespace {

constexpr int64_t kUsualFullNs = 10 * kSecondNs;
constexpr double kMaxSeconds = 86400;

int64_t ParseSecondsOption(std::string_view option, const std::string& text, double least) {
  const double seconds = ParseNumber(text).value_or(-1);
  if (seconds < least || seconds > kMaxSeconds) {
    Fail<UsageError>("{} takes seconds from {} to {}, not \"{}\"", option, least, kMaxSeconds,
                     Excerpt(text));
  }
  return std::llround(seconds * kSecondNs);
}

// Once the program has run, nothing may change its exit status.
void WarnOnFailure(const std::function<void()>& work) {
  try {
    work();
  } catch (const std::exception& error) {
    Warn(error.what());
  }
}

struct RunProgram {
  std::vector<std::string> words;
  std::string output;
  std::string seconds;
  std::string after;
  std::string dir;
  bool is_full = false;
  bool no_detach = false;
  bool is_private = false;
  bool json = false;

  void Declare(Command command) {
    command.Program(words);
    command.Option("--output", "FILE", output, "Keep a recording; gzipped if FILE ends in .gz");
    command.Option("--seconds", "N", seconds, "Trace without a break for so long, then stop");
    command.Option("--after", "N", after, "Begin that so many seconds after CUDA starts");
    command.Flag("--full", is_full, "Also record API calls and NVTX ranges; implies --seconds 10");
    command.Flag("--no-detach", no_detach, "Leave CUPTI attached after --seconds");
    command.DirOption(dir, "An agent's folder: report for the GPUs when the program ends");
    command.Flag("--private", is_private, kPrivateHelp);
    command.Flag("--json", json,
                 "Write only JSON to standard output; the program's goes to standard error");
  }

  agent::RunRequest Request() const {
    if (words.empty()) Fail<UsageError>("name a program, as in `penrose run -- python train.py`");
    agent::RunRequest request{.program = {.arguments = words, .output = json ? STDERR_FILENO : -1},
                              .is_full = is_full,
                              .window_ns = is_full ? kUsualFullNs : 0,
                              .may_detach = !no_detach};
    if (!seconds.empty()) request.window_ns = ParseSecondsOption("--seconds", seconds, 0.001);
    if (!after.empty()) request.delay_ns = ParseSecondsOption("--after", after, 0);
    if (!after.empty() && request.window_ns == 0)
      Fail<UsageError>("--after needs --seconds or --full");
    return request;
  }

  // Returns the program's status.
  int Trace() const {
    agent::RunRequest request = Request();
    RefuseStandardOutput({"--output", output}, "a recording");
    if (!output.empty()) {
      for (const Path& file : {Path(output), trace::RecordingWriter::DraftFor(output)})
        RequireReplaceable("--output", file, RecordingOutput());
    }
    const SystemClock clock;
    trace::Summary totals;
    const profile::Layout& layout = profile::Layout::Full();
    profile::Observer observer(layout);
    trace::FanOut sinks({&totals, &observer});
    std::optional<agent::RunReports> reports;
    if (!dir.empty()) {
      About("cannot report as --dir or $PENROSE_DIR asks", [&] {
        agent::RunReports& made =
            reports.emplace(ForOpenPeriod(agent::Options::Load(dir), SystemClock().Now()));
        sinks.Add(made);
        request.on_process = std::bind_front(&agent::RunReports::Consider, &made);
      });
    }
    std::optional<trace::RecordingWriter> recording;
    if (!output.empty()) sinks.Add(recording.emplace(output, clock.NowNs()));

    const agent::RunResult run = agent::RunTraced(request, sinks, clock);
    for (const std::string& warning : run.warnings) Warn(warning);
    std::vector<std::string> outcomes;
    WarnOnFailure([&] {
      if (!recording) return;
      recording->Finish();
      outcomes.push_back(fmt::format("The recording is in {}.", output));
    });
    WarnOnFailure([&] {
      if (!reports) return;
      SystemRandom random;
      const agent::Identity program{fmt::format("{}", fmt::join(words, " ")), getuid(),
                                    live::SurroundingsOf(getpid())};
      std::ranges::move(reports->Send(run, program, is_private, clock, random),
                        std::back_inserter(outcomes));
    });
    WarnOnFailure([&] {
      agent::RunSummary summary = SummariseRun(run, totals, layout, observer.Finish(0).profile);
      summary.outcomes = outcomes;
      if (json) Write(ToText(RunSummaryToJson(summary)));
      if (!json) std::cerr << RunSummaryToText(summary);
      for (const std::string& outcome : outcomes) Note(outcome);
    });
    return run.status;
  }

  void Run() const try { agent::EndLike(Trace()); } catch (const CannotStart& error) {
    Note(fmt::format("penrose: cannot start {}", error.what()));
    // As the shells do.
    std::_Exit(error.code().value() == ENOENT ? 127 : 126);
  }
};

}  // namespace

void AddRun(Command root) {
  root.Add<RunProgram>("run", "Trace a CUDA program, as in `penrose run -- python train.py`");
}

}  // namespace penrose::cli
