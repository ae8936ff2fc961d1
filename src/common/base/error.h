#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <string_view>
#include <utility>

namespace penrose {

// A failure that input or the environment can cause. The message is for the user: it names the
// cause and never holds a secret.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

template <typename Failure = Error, typename... Args>
[[noreturn]] void Fail(fmt::format_string<Args...> format, Args&&... args) {
  throw Failure(fmt::format(format, std::forward<Args>(args)...));
}

// Runs `work`, and puts `subject` (usually a path) in front of the message of any Error.
template <typename Work>
auto About(std::string_view subject, const Work& work) {
  try {
    return work();
  } catch (const Error& error) {
    Fail("{}: {}", subject, error.what());
  }
}

}  // namespace penrose
