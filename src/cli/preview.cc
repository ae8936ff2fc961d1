#include "fleet/roles/agent/preview.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/task_options.h"
#include "cli/traces.h"
#include "fleet/roles/agent/following.h"

namespace penrose::cli {
namespace {

struct Preview {
  std::string file;
  std::string dir;
  bool is_private = false;
  bool json = false;

  void Declare(Command command) {
    command.Argument("TRACE", file, "A trace file");
    command.DirOption(dir, "The agent's folder; without it, a task with the default settings");
    command.Flag("--private", is_private, kPrivateHelp);
    command.JsonFlag(json);
  }

  // Reads the trace once, for all of the previews.
  void Observe(std::span<agent::Preview> previews) const {
    std::vector<protocol::TaskParameters> tasks;
    for (const agent::Preview& preview : previews) tasks.push_back(preview.parameters);
    const std::vector<agent::Recording> recordings = agent::ReadRecording(file, tasks);
    WarnOfAll(agent::WarningsAbout(file, recordings[0].outcome));
    if (!recordings[0].has_kernels())
      Fail("{}: {}", file, agent::WhyNoKernels(recordings[0].outcome));
    for (size_t i = 0; i < previews.size(); ++i) {
      previews[i].observation = recordings[i].observation;
      if (is_private) previews[i].observation.fingerprint = {};
    }
  }

  void Run() const {
    std::vector<agent::Preview> previews = {{.parameters = UsualParameters()}};
    if (!dir.empty()) {
      const protocol::Task task = ForMeasuring(agent::Options::Load(dir), SystemClock().Now()).task;
      previews[0] = {.parameters = task.parameters(),
                     .task = task.id(),
                     .period = task.OpenPeriod(SystemClock().Now())};
    } else if (json) {
      // Programs rely on the full layout's values at the top level.
      previews.push_back(previews[0]);
      previews[0].parameters.layout = &profile::Layout::Full();
    }
    Observe(previews);
    if (!json) {
      Write(PreviewToText(previews[0]));
      return;
    }
    Json document = PreviewToJson(previews[0]);
    if (previews.size() > 1) document["standard"] = PreviewToJson(previews[1]);
    Write(ToText(document));
  }
};

}  // namespace

void AddPreview(Command root) {
  root.Add<Preview>("preview", "Show all that a report of a trace would disclose, and to whom");
}

}  // namespace penrose::cli
