#include "cli/output.h"
#include "cli/tee.h"
#include "present/text.h"
#include "tee/comparison.h"

namespace penrose::cli {
namespace {

void PrintMatchedCopies(const Json& rows) {
  if (rows.empty()) return;
  present::TextTable table("<>>>>>");
  table.Add({"Matched copies", "Count", "Recorded as managed", "Size", "Off", "On"});
  for (const Json& row : rows) {
    std::string direction = row["direction"];
    std::ranges::replace(direction, '_', '-');
    table.Add({direction, row["copies"].dump(), row["recorded_as_managed"].dump(),
               FormatBytes(row["bytes"]), FormatTime(row["off_ns"]), FormatTime(row["on_ns"])});
  }
  Write("\n");
  Write(table.ToText());
}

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
    const Json result = Compare(tee::Pair{tee::ReadWorkload(off), tee::ReadWorkload(on)});
    WarnOfAll(result["warnings"]);
    if (json) {
      Write(ToText(result));
      return;
    }
    const Json& slowdown = result["slowdown"];
    Print(
        "With confidential mode on it takes {} as long. Summed time of kernels {}, of copies "
        "{}.\n\n",
        FormatRatio(slowdown["span"]), FormatRatio(slowdown["kernels"]),
        FormatRatio(slowdown["copies"]));
    PrintParts(result["parts"], "On");
    PrintMatchedCopies(result["matched_copies"]);
  }
};

}  // namespace

void AddTeeCompare(Command group) {
  group.Add<TeeCompare>("compare", "Split the slowdown between two traces into its causes");
}

}  // namespace penrose::cli
