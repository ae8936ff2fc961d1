#pragma once

#include "cli/command.h"

// The subcommands of `penrose tee`, each in the file of its name, and what they share.
namespace penrose::cli {

void AddTeeCalibrate(Command group);
void AddTeeCompare(Command group);
void AddTeeDdp(Command group);
void AddTeePredict(Command group);

constexpr const char* kPresetHelp = "The costs: h100, h200, b300, paper, or a file";

}  // namespace penrose::cli
