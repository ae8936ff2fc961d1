#include "cli/output.h"

#include <cstdio>

#include "cli/command.h"
#include "common/base/error.h"
#include "common/base/files.h"
#include "common/base/text.h"

namespace penrose::cli {

void Write(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    Fail("cannot write the output: {}", LastSystemError());
  }
}

void RequireApart(std::string_view option, const std::string& output,
                  const std::vector<std::string>& inputs) {
  std::error_code ignored;
  for (const std::string& input : inputs) {
    if (std::filesystem::equivalent(input, output, ignored))
      Fail<UsageError>("{} would overwrite the input {}", option, input);
  }
}

void Note(std::string_view message) {
  // A failure here has nowhere to be reported, and must not change the exit status.
  static_cast<void>(std::fputs((Printable(message) + '\n').c_str(), stderr));
}

void Warn(std::string_view message) { Note(fmt::format("penrose: warning: {}", message)); }

void WarnOfAll(const std::vector<std::string>& lines) {
  for (const std::string& line : lines) line.starts_with(' ') ? Note(line) : Warn(line);
}

}  // namespace penrose::cli
