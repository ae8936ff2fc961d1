#include "cli/command.h"

#include <CLI/CLI.hpp>

#include "common/base/text.h"

namespace penrose::cli {
namespace {

constexpr int kFailed = 1;
constexpr int kWrongUsage = 2;
constexpr const char* kProgramFooter = "The program and its arguments come last, after --.";

int Complain(std::string_view speaker, std::string_view message, int status) {
  std::cerr << fmt::format("{}: {}\n", speaker, Printable(message));
  return status;
}

// CLI11 would only say that a subcommand is required.
std::string DescribeMistake(const CLI::App& root, const CLI::ParseError& error) {
  const CLI::App* app = &root;
  std::string words = "penrose";
  while (!app->get_subcommands().empty()) {
    app = app->get_subcommands().front();
    words += " " + app->get_name();
  }
  const std::vector<std::string> unknown = app->remaining();
  const std::string mistake =
      unknown.empty() ? error.what() : fmt::format("did not expect \"{}\"", unknown.front());
  if (app == &root && !root.get_footer().empty() && !unknown.empty() &&
      !unknown[0].starts_with('-'))
    return fmt::format("there is no command \"{}\" here. {}", unknown[0], root.get_footer());
  return fmt::format("{}; {}see `{} --help`", mistake,
                     app->get_footer() == kProgramFooter ? "a program comes after --; " : "",
                     words);
}

// NOLINTNEXTLINE(misc-no-recursion): commands nest.
Outline OutlineOf(const CLI::App& app) {
  Outline outline{.name = app.get_name(),
                  .help = app.get_description(),
                  .footer = app.get_footer(),
                  .takes_program = app.get_footer() == kProgramFooter};
  for (const CLI::Option* option : app.get_options()) {
    (option->nonpositional() ? outline.options : outline.arguments)
        .push_back(
            {.name = option->get_name(),
             .placeholder = option->get_items_expected_max() > 0 ? option->get_type_name() : "",
             .help = option->get_description(),
             .variable = option->get_envname(),
             .is_required = option->get_required(),
             .repeats = option->get_items_expected_max() > 1});
  }
  const auto is_shown = [](const CLI::App* command) { return !command->get_group().empty(); };
  for (const CLI::App* command : app.get_subcommands(is_shown))
    outline.commands.push_back(OutlineOf(*command));
  return outline;
}

}  // namespace

Command Command::Subcommand(const std::string& name, const std::string& help,
                            std::function<void()> run) const {
  // It would inherit the footer.
  return {app_->add_subcommand(name, help)->footer("")->callback(std::move(run)), programs_};
}

Command Command::AddGroup(const std::string& name, const std::string& help) const {
  return {app_->add_subcommand(name, help)->require_subcommand(1), programs_};
}

void Command::Flag(const std::string& name, bool& value, const std::string& help) const {
  app_->add_flag(name, value, help);
}

void Command::Option(const std::string& name, const std::string& placeholder, std::string& value,
                     const std::string& help) const {
  app_->add_option(name, value, value.empty() ? help : fmt::format("{} (default {})", help, value))
      ->type_name(placeholder);
}

void Command::Option(const std::string& name, const std::string& placeholder,
                     std::optional<std::string>& value, const std::string& help) const {
  app_->add_option_function<std::string>(
          name, [&value](const std::string& text) { value = text; }, help)
      ->type_name(placeholder);
}

void Command::Option(const std::string& name, std::optional<int64_t>& value, int64_t least,
                     int64_t most, const std::string& help) const {
  const auto store = [=, &value](const std::string& text) {
    value = ParseInteger(text);
    if (!value || *value < least || *value > most) {
      Fail<UsageError>("{} takes a whole number from {} to {}, not \"{}\"", name, least, most,
                       Excerpt(text));
    }
  };
  app_->add_option_function<std::string>(
          name, store, value ? fmt::format("{} (default {})", help, *value) : help)
      ->type_name("N");
}

void Command::Argument(const std::string& name, std::string& value, const std::string& help) const {
  app_->add_option(name, value, help)->required()->type_name("");
}

void Command::Option(const std::string& name, const std::string& placeholder,
                     std::vector<std::string>& values, const std::string& help) const {
  app_->add_option(name, values, help)->type_name(placeholder)->allow_extra_args(false)->take_all();
}

void Command::Arguments(const std::string& name, std::vector<std::string>& values, bool required,
                        const std::string& help) const {
  app_->add_option(name, values, help)->required(required)->type_name("");
}

void Command::Program(std::vector<std::string>& words) const {
  (*programs_)[app_->get_name()] = &words;
  app_->footer(kProgramFooter);
}

void Command::StandsAlone(const std::string& name) const {
  CLI::Option* lone = app_->get_option(name);
  for (CLI::Option* option : app_->get_options()) {
    if (option != lone && option->nonpositional() && !option->check_name("--json") &&
        option != app_->get_help_ptr())
      lone->excludes(option);
  }
}

void Command::ShowChoices(const std::string& name, const std::string& choices) const {
  app_->get_option(name)->type_name(choices);
}

void Command::Hide() const { app_->group(""); }

void Command::ExplainOtherCommands(const std::string& explanation) const {
  app_->footer(explanation);
}

Outline Command::ToOutline() const { return OutlineOf(*app_); }

void Command::JsonFlag(bool& value) const {
  Flag("--json", value, "Write only JSON to standard output");
}

void Command::DirOption(std::string& value, const std::string& help) const {
  Option("--dir", "DIR", value, help);
  app_->get_option("--dir")->envname("PENROSE_DIR");
}

int Command::Main(int argc, char** argv, const std::function<void(Command)>& declare,
                  std::string_view speaker) try {
  CLI::App root("Penrose shows what a fleet of GPUs runs, without showing what any one owner runs.",
                "penrose");
  root.set_version_flag("--version", "penrose " PENROSE_VERSION);
  root.require_subcommand(1);
  Programs programs;
  declare(Command(&root, &programs));
  if (argc == 1) {
    std::cerr << root.help();
    return kWrongUsage;
  }
  // CLI11 would read "[a,b]" as a list. The program starts after "--".
  if (const auto program = programs.find(argv[1]); program != programs.end()) {
    char** const dashes = std::find(argv, argv + argc, std::string_view("--"));
    program->second->assign(std::min(dashes + 1, argv + argc), argv + argc);
    argc = static_cast<int>(dashes - argv);
  }
  try {
    root.parse(argc, argv);
  } catch (const CLI::Success& request) {
    return root.exit(request);
  } catch (const CLI::ParseError& error) {
    return Complain(speaker, DescribeMistake(root, error), kWrongUsage);
  }
  return 0;
} catch (const UsageError& error) {
  return Complain(speaker, error.what(), kWrongUsage);
} catch (const std::exception& error) {
  return Complain(speaker, error.what(), kFailed);
}

}  // namespace penrose::cli
