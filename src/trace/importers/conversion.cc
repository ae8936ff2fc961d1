#include "trace/importers/conversion.h"

#include <fcntl.h>
#include <sys/wait.h>

#include <fstream>

#include "common/base/error.h"
#include "common/base/process.h"
#include "common/base/text.h"

namespace penrose::trace {
namespace {

constexpr std::string_view kSystemsMagic = "NVIDIA Tegra Profiler Report";
constexpr std::string_view kComputeMagic{"NVR\0", 4};

Path SaveContent(Input& input, const Path& path) {
  std::ofstream out(path, std::ios::binary);
  for (bool more = true; more && out; more = input.Extend()) {
    out << input.window();
    input.Consume(input.window().size());
  }
  if (!out.flush()) Fail("cannot write {}: {}", path.string(), LastSystemError());
  if (const auto& damage = input.damage()) Fail("{}", *damage);
  return path;
}

// The tools go by the name's ending, and would take a leading dash for an option.
Path ReportAt(Input& input, const Path& path) {
  if (!input.is_plain_file()) return SaveContent(input, path);
  create_symlink(canonical(input.path()), path);
  return path;
}

// Standard output goes to `output`, which for ncu is the result.
void RunTool(std::vector<std::string> arguments, const Path& output, std::string_view by_hand) {
  const Descriptor file(open(output.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
  if (!file.is_open()) Fail("cannot write {}: {}", output.string(), LastSystemError());
  const std::string tool = arguments[0];
  int status = 0;
  try {
    const pid_t child = Start({.arguments = std::move(arguments), .output = file.get()});
    TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
  } catch (const CannotStart&) {
    Fail("only NVIDIA's {} reads this report, and it is not in PATH; where it is, run `{}`", tool,
         by_hand);
  }
  if (status != 0) Fail("{} could not export this report; to see why, run `{}`", tool, by_hand);
}

}  // namespace

bool NeedsConversion(const Input& input) {
  const std::string_view head = input.window();
  return head.starts_with(kSystemsMagic) || head.starts_with(kComputeMagic) ||
         (head.starts_with(kSqliteMagic) && !input.is_plain_file());
}

Path Convert(Input& input, const Path& folder) {
  Path result = folder / "export";
  if (input.window().starts_with(kSqliteMagic)) return SaveContent(input, result);
  const Path shown = input.is_plain_file() ? input.path() : "REPORT";
  const auto with_ending = [&](const char* ending) {
    return ShellWord(Path(shown).replace_extension(ending).string());
  };
  if (input.window().starts_with(kSystemsMagic)) {
    result += ".sqlite";
    RunTool({"nsys", "export", "--type", "sqlite", "--quiet", "true", "--output", result,
             ReportAt(input, folder / "report.nsys-rep")},
            folder / "log",
            fmt::format("nsys export --type sqlite --output {} {}", with_ending(".sqlite"),
                        ShellWord(shown.string())));
  } else {
    RunTool({"ncu", "--import", ReportAt(input, folder / "report.ncu-rep"), "--csv", "--page",
             "raw", "--print-units", "base"},
            result,
            fmt::format("ncu --import {} --csv --page raw --print-units base > {}",
                        ShellWord(shown.string()), with_ending(".csv")));
  }
  return result;
}

}  // namespace penrose::trace
