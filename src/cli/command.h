#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cli/outline.h"
#include "common/base/error.h"

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
}

namespace penrose::cli {

// The command line is wrong, as opposed to what it names. The exit status is 2.
class UsageError : public Error {
 public:
  using Error::Error;
};

// A thin face on CLI11, whose header is so slow to compile that only one file includes it.
class Command {
 public:
  // Adds a subcommand. Its `Arguments` has Declare(Command), which binds its members, and Run().
  template <typename Arguments>
  void Add(const std::string& name, const std::string& help, Arguments initial = {}) const {
    const auto arguments = std::make_shared<Arguments>(std::move(initial));
    const Command command = Subcommand(name, help, [arguments] { arguments->Run(); });
    arguments->Declare(command);
  }
  // Adds a subcommand that only holds others.
  Command AddGroup(const std::string& name, const std::string& help) const;

  void Flag(const std::string& name, bool& value, const std::string& help) const;
  // `placeholder` stands for the value in the help, which also shows a default that is not empty.
  void Option(const std::string& name, const std::string& placeholder, std::string& value,
              const std::string& help) const;
  // Tells an empty value from none.
  void Option(const std::string& name, const std::string& placeholder,
              std::optional<std::string>& value, const std::string& help) const;
  // May be given many times, each with one value.
  void Option(const std::string& name, const std::string& placeholder,
              std::vector<std::string>& values, const std::string& help) const;
  // Takes decimal integers from `least` to `most`.
  void Option(const std::string& name, std::optional<int64_t>& value, int64_t least, int64_t most,
              const std::string& help) const;
  void Argument(const std::string& name, std::string& value, const std::string& help) const;
  void Arguments(const std::string& name, std::vector<std::string>& values, bool required,
                 const std::string& help) const;

  // Takes another program and its arguments: all that follows "--", exactly as given.
  void Program(std::vector<std::string>& words) const;

  // Makes the option `name` an error beside any other but --json. Call it last.
  void StandsAlone(const std::string& name) const;

  // Shows what the argument `name` takes, as "a|b", in the help and to completion.
  void ShowChoices(const std::string& name, const std::string& choices) const;
  // Leaves this command out of the help, the man page and completion.
  void Hide() const;
  // For the root: ends the help, and the complaint about a command that is not here.
  void ExplainOtherCommands(const std::string& explanation) const;
  Outline ToOutline() const;

  // The options that many commands share.
  void JsonFlag(bool& value) const;
  void DirOption(std::string& value, const std::string& help) const;

  // Lets `declare` add the commands, runs the one that is named, and returns the exit status.
  // A complaint starts with `speaker`.
  static int Main(int argc, char** argv, const std::function<void(Command)>& declare,
                  std::string_view speaker = "penrose");

 private:
  // By subcommand, where Program() wants its words.
  using Programs = std::map<std::string, std::vector<std::string>*>;

  Command(CLI::App* app, Programs* programs) : app_(app), programs_(programs) {}
  Command Subcommand(const std::string& name, const std::string& help,
                     std::function<void()> run) const;

  CLI::App* app_;
  Programs* programs_;
};

}  // namespace penrose::cli
