#include <fmt/format.h>

#include "cli/commands.h"
#include "cli/live_output.h"
#include "cli/output.h"
#include "cli/task_options.h"
#include "cli/traces.h"
#include "common/base/text.h"
#include "fleet/roles/agent/reporter.h"

namespace penrose::cli {
namespace {

std::string BinName(const profile::Axis& axis, size_t bin) {
  if (axis.edges.empty()) return axis.labels[bin];
  if (bin + 1 == axis.size()) return fmt::format("{} {} or more", axis.edges[bin], axis.unit);
  return fmt::format("{} to {} {}", axis.edges[bin], axis.edges[bin + 1], axis.unit);
}

void PrintProfile(const profile::Layout& layout, const profile::Profile& slots) {
  std::vector<std::string_view> unmeasured;
  for (const profile::Histogram& histogram : layout.histograms()) {
    const auto bins = histogram.In(slots);
    if (std::ranges::max(bins) == 0) {
      unmeasured.push_back(histogram.name);
      continue;
    }
    Print("\n  {} (share of {})\n", histogram.name, histogram.weight);
    const size_t columns = histogram.axis.size();
    for (size_t bin = 0; bin < bins.size(); ++bin) {
      if (bins[bin] == 0) continue;
      const std::string row =
          histogram.rows.size() > 0 ? BinName(histogram.rows, bin / columns) + ", " : "";
      Print("    {:>6}  {}{}\n", FormatShare(histogram.ToReports(bins[bin])), row,
            BinName(histogram.axis, bin % columns));
    }
  }
  Print("\n  Not measured, and sent as zeros: {}\n", fmt::join(unmeasured, ", "));
}

std::string Plain(const Json& value) {
  if (value.is_null()) return "(give --dir)";
  return value.is_string() ? value.get<std::string>() : value.dump();
}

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
    std::optional<protocol::Task> task;
    if (!dir.empty()) task = agent::Options::Load(dir).task;
    const protocol::TaskParameters parameters = task ? task->parameters() : UsualParameters();
    const profile::Layout& layout = *parameters.layout;
    agent::Recording recording = agent::ReadRecording(file, parameters);
    WarnAbout(file, recording.outcome);
    RequireKernels(std::span(&recording, 1));
    profile::Observation& observation = recording.observation;
    if (is_private) observation.fingerprint = {};

    const size_t size = protocol::BlankReport(parameters).Encode().size();
    const Json visible = {{"task", task ? Json(ToHex(task->id())) : Json()},
                          {"period", task ? Json(task->OpenPeriod(SystemClock().Now())) : Json()},
                          {"gpu", observation.gpu.name()},
                          {"fingerprint", ToHex(observation.fingerprint.Encode())}};
    if (json) {
      Write(ToText({{"report_bytes", size},
                    {"visible", visible},
                    {"layout", layout.name()},
                    {"histograms", ProfileToJson(layout, observation.profile)}}));
      return;
    }
    Print("A report of {} bytes would leave this machine. Nothing has been sent.\n\n", size);
    if (parameters.needs_tokens)
      Write("The issuer would see your enrolment ask for a token, but not the token.\n");
    Print(
        "The relay would see your address, the time and the size.\n\n"
        "The aggregator would see the format's version, a random report id, {}and:\n",
        parameters.needs_tokens ? "the token, " : "");
    for (const auto& [name, value] : visible.items()) {
      Print("  {:<12} {}\n", name, Plain(value));
    }
    Print("\nEncrypted, for the collector to read only in a {}sum of at least {}:\n",
          parameters.guarantee ? "noised " : "", Count(parameters.min_cohort, "report"));
    if (!parameters.guarantee)
      Write("(A histogram that the others in that sum did not measure is not hidden by them.)\n");
    PrintProfile(layout, observation.profile);
  }
};

}  // namespace

void AddPreview(Command root) {
  root.Add<Preview>("preview", "Show all that a report of a trace would disclose, and to whom");
}

}  // namespace penrose::cli
