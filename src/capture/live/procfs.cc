#include "capture/live/procfs.h"

#include <fmt/core.h>

#include "common/base/error.h"
#include "common/base/files.h"
#include "common/base/text.h"

namespace penrose::live {
namespace {

constexpr size_t kMaxCommandBytes = size_t{32} << 10;
constexpr int kMaxAncestors = 16;

std::string ReadOrNothing(const Path& path) try { return ReadFile(path); } catch (const Error&) {
  return "";
}

Path FolderOf(int64_t pid) { return fmt::format("/proc/{}", pid); }

std::optional<int64_t> StatusNumber(int64_t pid, std::string_view field) {
  const std::string status = ReadOrNothing(FolderOf(pid) / "status");
  const size_t line = status.find(fmt::format("\n{}:\t", field));
  if (line == kNowhere) return std::nullopt;
  const std::string_view rest = std::string_view(status).substr(line + field.size() + 3);
  return ParseInteger(rest.substr(0, rest.find_first_of("\t\n")));
}

std::vector<Path> NumberedEntries(const Path& folder) {
  std::vector<Path> entries;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error), end; entry != end;
       entry.increment(error)) {
    if (ParseInteger(entry->path().filename().native())) entries.push_back(entry->path());
  }
  return entries;
}

}  // namespace

std::string CommandLineOf(int64_t pid) {
  std::string command = ReadOrNothing(FolderOf(pid) / "cmdline");
  std::ranges::replace(command, '\0', ' ');
  return command.size() > kMaxCommandBytes ? "" : std::string(Trim(command));
}

std::string SurroundingsOf(int64_t pid) {
  std::error_code ignored;
  std::string lines = read_symlink(FolderOf(pid) / "cwd", ignored).string() + "/\n";
  for (int generation = 0; generation < kMaxAncestors; ++generation) {
    pid = StatusNumber(pid, "PPid").value_or(0);
    if (pid <= 1) break;
    lines += CommandLineOf(pid) + "\n";
  }
  return lines;
}

// The folder's owner would be root for a process that may not be dumped.
std::optional<uid_t> UserOf(int64_t pid) { return StatusNumber(pid, "Uid"); }

// The kernel cuts the name to 15 bytes.
bool IsMpsServer(int64_t pid) {
  return ReadOrNothing(FolderOf(pid) / "comm") == "nvidia-cuda-mps\n";
}

std::vector<int64_t> ProcessesWaitingForAgent() {
  std::vector<int64_t> pids;
  for (const Path& process : NumberedEntries("/proc")) {
    for (const Path& thread : NumberedEntries(process / "task")) {
      if (ReadOrNothing(thread / "comm") == "penrose:waiting\n")
        pids.push_back(ParseInteger(process.filename().native()).value_or(0));
    }
  }
  return pids;
}

}  // namespace penrose::live
