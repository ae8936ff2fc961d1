#include "cli/output.h"
#include "cli/tee.h"
#include "tee/report/report.h"

namespace penrose::cli {
namespace {

struct TeeCompare {
  std::string off;
  std::string on;
  bool json = false;

  void Declare(Command command) {
    command.Argument("OFF", off, "A trace with confidential mode off");
    command.Argument("ON", on, "A trace of the same program with it on");
    command.JsonFlag(json);
  }

  void Run() const {
    if (off == "-" && on == "-") Fail<UsageError>("standard input can be read only once");
    const tee::Comparison result =
        Compare(tee::Pair{tee::ReadWorkload(off), tee::ReadWorkload(on)});
    WarnOfAll(result.warnings);
    Write(json ? ToText(ToJson(result)) : ToText(result));
  }
};

}  // namespace

void AddTeeCompare(Command group) {
  group.Add<TeeCompare>("compare", "Split the slowdown between two traces into its causes");
}

}  // namespace penrose::cli
