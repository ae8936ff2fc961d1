#include "cli/output.h"
#include "cli/tee.h"
#include "tee/report/report.h"

namespace penrose::cli {
namespace {

struct TeePredict {
  std::string trace;
  std::optional<std::string> preset;
  std::string html;
  bool json = false;

  void Declare(Command command) {
    command.Argument("TRACE", trace, "A trace with confidential mode off");
    command.Option("--preset", "NAME", preset,
                   std::string(kPresetHelp) + " (default: by the trace's GPUs)");
    command.Option("--html", "FILE", html, kPageHelp);
    command.JsonFlag(json);
  }

  void Run() const {
    RequireOneOnStandardOutput(json, {{"--html", html}});
    RequireReplaceable("--html", html, PageOutput());
    const auto chosen = preset ? std::optional(tee::LoadPreset(*preset)) : std::nullopt;
    const tee::Workload workload = tee::ReadWorkload(trace);
    const tee::Prediction result =
        Predict(workload, chosen.value_or(tee::LoadPreset(PresetFor(workload))));
    WarnOfAll(workload.warnings);
    if (!html.empty()) WriteOutput(html, ToPage(result));
    if (html != "-") Write(json ? ToText(ToJson(result)) : ToText(result));
  }
};

}  // namespace

void AddTeePredict(Command group) {
  group.Add<TeePredict>("predict", "Predict the slowdown from an ordinary trace, with advice");
}

}  // namespace penrose::cli
