#pragma once

#include "cli/command.h"
#include "fleet/protocol/task.h"

namespace penrose::cli {

// The choices that `init`, `demo` and `simulate` share. Each is empty unless it was given.
struct TaskOptions {
  std::optional<int64_t> gpus;
  std::optional<int64_t> min_cohort;
  std::string epsilon;
  std::string delta;
  std::string admission;
  std::string layout;
  std::string scheme;
  bool single_organisation = false;

  void Declare(Command command, const std::string& gpus_help);
  // `base` with what was given. Fails with a UsageError.
  protocol::TaskParameters ApplyTo(protocol::TaskParameters base) const;
};

// These fail with a UsageError. A time is in seconds, and at most as long as the longest period.
double NumberWithin(std::string_view option, const std::string& text, double least, double most);
int64_t TimeWithin(std::string_view option, const std::string& text, int64_t least_seconds);

// The items between commas.
std::vector<std::string> SplitList(std::string_view list);

// With noise and tokens.
inline protocol::TaskParameters UsualParameters() {
  return {.guarantee = protocol::Guarantee(), .needs_tokens = true};
}

// Runs `parse`, and blames any Error on the option `name`.
template <typename Parse>
auto ParseOption(std::string_view name, const Parse& parse) {
  try {
    return parse();
  } catch (const Error& error) {
    Fail<UsageError>("{}: {}", name, error.what());
  }
}

}  // namespace penrose::cli
