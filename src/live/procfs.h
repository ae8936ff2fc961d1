#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

// What /proc says of other processes. It may hide them, and they may have ended.
namespace penrose::live {

// With spaces between the arguments. Empty if it cannot be read, or is over 32 KiB: a part of it
// could escape a deny list.
std::string CommandLineOf(int64_t pid);

std::optional<uid_t> UserOf(int64_t pid);

bool IsMpsServer(int64_t pid);

// The processes whose probes have found no agent.
std::vector<int64_t> ProcessesWaitingForAgent();

}  // namespace penrose::live
