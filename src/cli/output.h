#pragma once

#include <fmt/core.h>

#include <string>
#include <vector>

#include "common/base/text.h"

namespace penrose::cli {

// To standard output. Fails if it cannot be written, as on a full disk.
void Write(std::string_view text);

template <typename... Args>
void Print(fmt::format_string<Args...> format, Args&&... args) {
  Write(fmt::format(format, std::forward<Args>(args)...));
}

// Fails with a UsageError if the file that `option` names is one of `inputs`.
void RequireApart(std::string_view option, const std::string& output,
                  const std::vector<std::string>& inputs);

// One line on standard error.
void Note(std::string_view message);
void Warn(std::string_view message);
// A line that starts with a space goes on from the one before.
void WarnOfAll(const std::vector<std::string>& lines);

}  // namespace penrose::cli
