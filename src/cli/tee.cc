#include "cli/tee.h"

#include "cli/commands.h"
#include "cli/output.h"
#include "present/text.h"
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
    Json presets = Json::array();
    for (const std::string& name : names) presets.push_back(tee::LoadPreset(name).ToJson());
    if (json) {
      // One alone can be saved, changed and used.
      Write(ToText(presets.size() == 1 ? presets[0] : Json{{"presets", presets}}));
      return;
    }
    for (const Json& preset : presets) PrintPreset(preset);
  }
};

}  // namespace

std::string FormatRatio(const Json& ratio) {
  if (ratio.is_null()) return "-";
  const double value = ratio;
  return value < 10 ? fmt::format("{:.2f}x", value) : fmt::format("{:.1f}x", value);
}

std::string FormatTime(const Json& nanoseconds) {
  return nanoseconds.is_null() ? "-" : FormatNanoseconds(nanoseconds);
}

void PrintParts(const Json& parts, const std::string& on_heading) {
  std::array<int64_t, 2> spans{};
  for (const Json& part : parts) {
    spans[0] += part["off_ns"].get<int64_t>();
    spans[1] += part["on_ns"].get<int64_t>();
  }
  present::TextTable table("<>>>>");
  table.Add({"Part", "Off", on_heading, "Added", "Of the span off"});
  const auto add = [&](std::string name, int64_t off, int64_t on) {
    std::ranges::replace(name, '_', ' ');
    const double share = static_cast<double>(on - off) / static_cast<double>(spans[0]);
    table.Add({name, FormatTime(off), FormatTime(on), FormatTime(on - off),
               spans[0] > 0 ? fmt::format("{:+.1f}%", 100 * share) : "-"});
  };
  for (const auto& [name, part] : parts.items()) add(name, part["off_ns"], part["on_ns"]);
  add("(span)", spans[0], spans[1]);
  Write(table.ToText());
}

void PrintPreset(const Json& preset) {
  Print("{}: {}\n", Printable(TextMember(preset, "name")),
        Printable(TextMember(preset, "description")));
  for (const char* section : tee::Preset::kSections) {
    Print("  {}: {}\n", section, Printable(TextMember(preset[section], "source")));
    present::TextTable table("<>");
    for (const auto& [key, value] : preset[section].items()) {
      if (key != "source") table.Add({"    " + key, value.is_null() ? "no limit" : value.dump()});
    }
    Write(table.ToText());
  }
  Write("\n");
}

void AddTee(Command root) {
  const Command group =
      root.AddGroup("tee", "What confidential computing costs a workload, and how to cut it");
  for (const auto add : {AddTeeCompare, AddTeePredict, AddTeeDdp, AddTeeCalibrate}) add(group);
  group.Add<TeePresets>("presets", "Show presets of costs, with their sources");
}

}  // namespace penrose::cli
