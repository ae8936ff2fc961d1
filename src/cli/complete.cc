// Answers the shells' scripts in deploy/completion.
#include <algorithm>
#include <ranges>
#include <span>
#include <utility>

#include "cli/commands.h"
#include "cli/output.h"
#include "common/base/text.h"

namespace penrose::cli {
namespace {

// Words, each with its help.
using Candidates = std::vector<std::pair<std::string, std::string>>;

Candidates ChoicesOf(const Outline::Parameter& parameter) {
  Candidates choices;
  if (!Contains(parameter.placeholder, "|")) return choices;
  for (const auto part : std::views::split(parameter.placeholder, '|')) {
    const std::string choice(part.begin(), part.end());
    if (choice == ToLower(choice)) choices.emplace_back(choice, "");
  }
  return choices;
}

Candidates CandidatesAfter(const Outline& program, std::span<const std::string> words,
                           bool wants_option) {
  const Outline* command = &program;
  const Outline::Parameter* awaits_value = nullptr;
  size_t arguments = 0;
  for (const std::string& word : words) {
    if (word == "--") return {};
    // bash makes three words of --name=value.
    if (word == "=" || std::exchange(awaits_value, nullptr) != nullptr) continue;
    const auto below = std::ranges::find(command->commands, word, &Outline::name);
    const auto option = std::ranges::find(command->options, word, &Outline::Parameter::name);
    if (below != command->commands.end()) {
      command = &*below;
    } else if (option != command->options.end() && !option->placeholder.empty()) {
      awaits_value = &*option;
    } else if (!word.starts_with('-')) {
      ++arguments;
    }
  }
  if (awaits_value != nullptr) return ChoicesOf(*awaits_value);
  if (!wants_option && arguments < command->arguments.size())
    return ChoicesOf(command->arguments[arguments]);
  Candidates candidates;
  if (wants_option) {
    for (const auto& option : command->options) candidates.emplace_back(option.name, option.help);
  } else if (arguments == 0) {
    for (const Outline& below : command->commands) candidates.emplace_back(below.name, below.help);
  }
  return candidates;
}

struct Complete {
  Command root;
  std::vector<std::string> words;

  void Declare(Command command) {
    command.Hide();
    command.Program(words);
  }

  void Run() const {
    if (words.empty()) Fail<UsageError>("give the words so far after --, the last one unfinished");
    const std::string& begun = words.back();
    for (const auto& [word, help] : CandidatesAfter(
             root.ToOutline(), std::span(words).first(words.size() - 1), begun.starts_with('-'))) {
      if (word.starts_with(begun)) Print("{}\t{}\n", word, help);
    }
  }
};

}  // namespace

void AddComplete(Command root) {
  root.Add("complete", "List what the last of the words after -- could become", Complete{root});
}

}  // namespace penrose::cli
