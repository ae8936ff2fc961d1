#include "cli/commands.h"
#include "cli/output.h"
#include "common/base/json.h"
#include "fleet/deployment/inheritance.h"

namespace penrose::cli {
namespace {

struct Inherit {
  std::string old_folder;
  std::string dir = ".";
  bool json = false;

  void Declare(Command command) {
    command.Argument("OLD", old_folder, "The same role's folder under the task before");
    command.DirOption(dir, "The role's new folder, or the one that `penrose init --succeeds` made");
    command.JsonFlag(json);
  }

  void Run() const {
    const std::vector<std::string> outcomes = deployment::Inherit(old_folder, dir, SystemClock());
    if (json) {
      Write(ToText({{"outcomes", outcomes}}));
      return;
    }
    for (const std::string& outcome : outcomes) Print("{}\n", outcome);
  }
};

}  // namespace

void AddInherit(Command root) {
  root.Add<Inherit>("inherit", "After a change of keys, take over enrolments, catalog and results");
}

}  // namespace penrose::cli
