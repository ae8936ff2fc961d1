#include "cli/output.h"
#include "cli/tee.h"
#include "tee/report/report.h"

namespace penrose::cli {
namespace {

struct TeeCompare {
  std::string off;
  std::string on;
  std::string html;
  bool json = false;

  void Declare(Command command) {
    command.Argument("OFF", off, "A trace with confidential mode off");
    command.Argument("ON", on, "A trace of the same program with it on");
    command.Option("--html", "FILE", html, kPageHelp);
    command.JsonFlag(json);
  }

  void Run() const {
    RequireOneOnStandardOutput(json, {{"--html", html}});
    RequireReplaceable("--html", html, PageOutput());
    if (off == "-" && on == "-") Fail<UsageError>("standard input can be read only once");
    const tee::Comparison result =
        Compare(tee::Pair{tee::ReadWorkload(off), tee::ReadWorkload(on)});
    WarnOfAll(result.warnings);
    if (!html.empty()) WriteOutput(html, ToPage(result));
    if (html != "-") Write(json ? ToText(ToJson(result)) : ToText(result));
  }
};

}  // namespace

void AddTeeCompare(Command group) {
  group.Add<TeeCompare>("compare", "Split the slowdown between two traces into its causes");
}

}  // namespace penrose::cli
