#include "cli/output.h"

#include <algorithm>
#include <cstdio>

#include "cli/command.h"
#include "common/base/error.h"
#include "common/base/files.h"
#include "common/base/text.h"

namespace penrose::cli {
namespace {

size_t Width(std::string_view text) {
  return std::ranges::count_if(text, [](char c) { return (c & 0xC0) != 0x80; });
}

}  // namespace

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

void Table::Add(std::vector<std::string> row) {
  for (std::string& cell : row) cell = Printable(cell);
  rows_.push_back(std::move(row));
}

std::string Table::ToText() const {
  std::string text;
  std::vector<size_t> widths(alignment_.size());
  for (const auto& row : rows_) {
    for (size_t i = 0; i < row.size(); ++i) widths.at(i) = std::max(widths.at(i), Width(row[i]));
  }
  for (const auto& row : rows_) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths[i] - Width(row[i]), ' ');
      line += (alignment_[i] == '>' ? padding + row[i] : row[i] + padding) + "  ";
    }
    line.erase(line.find_last_not_of(' ') + 1);
    text += line + '\n';
  }
  return text;
}

}  // namespace penrose::cli
