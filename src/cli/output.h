#pragma once

#include <fmt/core.h>

#include <string>
#include <vector>

#include "common/base/files.h"
#include "common/base/text.h"

namespace penrose::cli {

// To standard output. Fails if it cannot be written, as on a full disk.
void Write(std::string_view text);

template <typename... Args>
void Print(fmt::format_string<Args...> format, Args&&... args) {
  Write(fmt::format(format, std::forward<Args>(args)...));
}

// A kind of file that a command writes, recognised by its first bytes.
struct OutputKind {
  std::string_view name;
  std::vector<std::string> beginnings;
  // The bytes before those, which all files of its format share or which vary.
  size_t offset = 0;
};
OutputKind PageOutput();
constexpr const char* kPageHelp = "Also write a page with charts; - is standard output";
// Of `export` and `demo`, in the format json, csv or html.
OutputKind ExportOutput(std::string_view format);
OutputKind PresetOutput();
// A recording is a trace, so not even an earlier one is replaced.
OutputKind RecordingOutput();

// Call this before the work starts, for every file that the command is to write. `path` may be
// "-", empty, new, an empty file, a device, a pipe or an earlier file of that kind. Any other file
// may be a trace, a key or a database, and is refused with a UsageError.
void RequireReplaceable(std::string_view option, const Path& path, const OutputKind& kind);

// An option that names a file to write, and its value.
using OutputOption = std::pair<std::string_view, std::string_view>;
// Fails with a UsageError if "-" is given twice, or beside --json.
void RequireOneOnStandardOutput(bool json, std::initializer_list<OutputOption> options);
// For what cannot go to standard output. `what` is such as "a folder".
void RefuseStandardOutput(OutputOption option, std::string_view what);

// To the file, or to standard output for "-". The command then prints nothing else there.
void WriteOutput(const std::string& file, std::string_view text);

// One line on standard error.
void Note(std::string_view message);
void Warn(std::string_view message);
// A line that starts with a space goes on from the one before.
void WarnOfAll(const std::vector<std::string>& lines);

}  // namespace penrose::cli
