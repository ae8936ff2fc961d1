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

// Lines with the working directory, ending in a slash, and the command lines of the ancestors, as
// far as they can be read. A worker's own command line often says nothing of whose it is.
std::string SurroundingsOf(int64_t pid);

std::optional<uid_t> UserOf(int64_t pid);

bool IsMpsServer(int64_t pid);

// The processes whose probes have found no agent.
std::vector<int64_t> ProcessesWaitingForAgent();

}  // namespace penrose::live
