#include "cli/output.h"
#include "cli/tee.h"
#include "present/text.h"
#include "tee/prediction.h"

namespace penrose::cli {
namespace {

void PrintPrediction(const Json& result) {
  if (result["predictable"] == true) {
    const double off_ns = std::max(result["off"]["span_ns"].get<double>(), 1.0);
    const auto bound = [&](const char* end) {
      return FormatRatio(result["range"][end]["span_ns"].get<double>() / off_ns);
    };
    Print(
        "Predicted with confidential mode on: {} as long, in a range of {} to {} (preset "
        "{}).\n\n",
        FormatRatio(result["slowdown"]["span"]), bound("low"), bound("high"),
        Printable(TextMember(result["preset"], "name")));
    PrintParts(result["parts"], "Predicted");
  } else {
    Print("The cost cannot be predicted: {}. Measure it with `penrose tee compare`.\n",
          TextMember(result, "reason"));
  }
  if (!result["advice"].empty()) {
    present::TextTable table("><");
    table.Add({"Saves up to", "Advice"});
    for (const Json& row : result["advice"])
      table.Add({row["saves_ns"].is_null() ? "unknown" : FormatTime(row["saves_ns"]), row["text"]});
    Write("\n");
    Write(table.ToText());
  }
  if (result["predictable"] == false) return;
  Write("\nThe range also covers how much the host's own work varies between runs, either way.\n");
  for (const Json& caveat : result["caveats"]) Print("{}\n", Printable(caveat.get<std::string>()));
}

struct TeePredict {
  std::string trace;
  std::optional<std::string> preset;
  bool json = false;

  void Declare(Command command) {
    command.Argument("TRACE", trace, "A trace with confidential mode off");
    command.Option("--preset", "NAME", preset,
                   std::string(kPresetHelp) + " (default: by the trace's GPUs)");
    command.JsonFlag(json);
  }

  void Run() const {
    const auto chosen = preset ? std::optional(tee::LoadPreset(*preset)) : std::nullopt;
    const tee::Workload workload = tee::ReadWorkload(trace);
    const Json result = Predict(workload, chosen.value_or(tee::LoadPreset(PresetFor(workload))));
    WarnOfAll(workload.warnings);
    json ? Write(ToText(result)) : PrintPrediction(result);
  }
};

}  // namespace

void AddTeePredict(Command group) {
  group.Add<TeePredict>("predict", "Predict the slowdown from an ordinary trace, with advice");
}

}  // namespace penrose::cli
