#pragma once

#include "cli/command.h"
#include "common/base/json.h"

// The subcommands of `penrose tee`, each in the file of its name, and what they share.
namespace penrose::cli {

void AddTeeCalibrate(Command group);
void AddTeeCompare(Command group);
void AddTeeDdp(Command group);
void AddTeePredict(Command group);

constexpr const char* kPresetHelp = "The costs: h100, h200, b300, paper, or a file";
// "2.25x", or "-" for null.
std::string FormatRatio(const Json& ratio);
// "1.25 ms", or "-" for null.
std::string FormatTime(const Json& nanoseconds);

// The table of a comparison's or a prediction's `parts`.
void PrintParts(const Json& parts, const std::string& on_heading);

void PrintPreset(const Json& preset);

}  // namespace penrose::cli
