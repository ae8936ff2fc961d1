#include "cli/tee.h"

#include "cli/commands.h"
#include "cli/output.h"
#include "tee/preset.h"

namespace penrose::cli {
namespace {

struct TeePresets {
  std::vector<std::string> names;
  bool json = false;

  void Declare(Command command) {
    command.Arguments("PRESET", names, false, "Names or files; without any, all built-in ones");
    command.JsonFlag(json);
  }

  void Run() {
    if (names.empty()) names.assign(tee::kPresetNames.begin(), tee::kPresetNames.end());
    std::string text;
    Json presets = Json::array();
    for (const std::string& name : names) {
      const tee::Preset preset = tee::LoadPreset(name);
      text += preset.ToText();
      presets.push_back(preset.ToJson());
    }
    // One alone can be saved, changed and used.
    Write(json ? ToText(presets.size() == 1 ? presets[0] : Json{{"presets", presets}}) : text);
  }
};

}  // namespace

void AddTee(Command root) {
  const Command group =
      root.AddGroup("tee", "What confidential computing costs a workload, and how to cut it");
  for (const auto add : {AddTeeCompare, AddTeePredict, AddTeeDdp, AddTeeCalibrate}) add(group);
  group.Add<TeePresets>("presets", "Show presets of costs, with their sources");
}

}  // namespace penrose::cli
