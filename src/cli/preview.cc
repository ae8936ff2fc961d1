#include "fleet/roles/agent/preview.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/task_options.h"
#include "cli/traces.h"
#include "fleet/roles/agent/options.h"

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

  void Run() const {
    agent::Preview preview{.parameters = UsualParameters()};
    if (!dir.empty()) {
      const protocol::Task task = agent::Options::Load(dir).task;
      preview.parameters = task.parameters();
      preview.task = task.id();
      preview.period = task.OpenPeriod(SystemClock().Now());
    }
    const agent::Recording recording = agent::ReadRecording(file, preview.parameters);
    WarnOfAll(agent::WarningsAbout(file, recording.outcome));
    agent::RequireKernels(std::span(&recording, 1));
    preview.observation = recording.observation;
    if (is_private) preview.observation.fingerprint = {};
    Write(json ? ToText(PreviewToJson(preview)) : PreviewToText(preview));
  }
};

}  // namespace

void AddPreview(Command root) {
  root.Add<Preview>("preview", "Show all that a report of a trace would disclose, and to whom");
}

}  // namespace penrose::cli
