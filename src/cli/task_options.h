#pragma once

#include "cli/command.h"
#include "protocol/task.h"

namespace penrose::cli {

// The choices that `init` and `demo` share.
struct TaskOptions {
  std::optional<int64_t> gpus;
  std::optional<int64_t> min_cohort = protocol::TaskParameters().min_cohort;
  std::string epsilon = "off";
  std::string layout = "full";

  void Declare(Command command, const std::string& gpus_help);
  // Fails with a UsageError.
  protocol::TaskParameters ToParameters() const;
};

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
