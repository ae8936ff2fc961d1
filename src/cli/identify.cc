#include "fleet/roles/agent/identify.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/traces.h"
#include "fleet/roles/collector/options.h"
#include "fleet/roles/collector/store.h"

namespace penrose::cli {
namespace {

struct Identify {
  std::vector<std::string> traces;
  std::string dir;
  bool json = false;

  void Declare(Command command) {
    command.Arguments("TRACE", traces, true, kTracesHelp);
    command.Option("--dir", "DIR", dir,
                   "Match against the catalog in this collector's folder first");
    command.JsonFlag(json);
  }

  void Run() const {
    protocol::TaskParameters task;
    agent::NamedCatalog catalog;
    if (!dir.empty()) {
      const collector::Options options = collector::Options::Load(dir);
      task = options.task.parameters();
      collector::Store store(options.database, options.task.id());
      catalog = {store.Catalog(), store.Names()};
    }
    const agent::Identification found = agent::Identify(ReadAndWarn(traces, task), catalog);
    WarnWithoutKernels(found.without_kernels, "it is in no group");
    Write(json ? ToText(IdentificationToJson(found)) : IdentificationToText(found));
  }
};

}  // namespace

void AddIdentify(Command root) {
  root.Add<Identify>("identify", "Group traces by application, as the aggregator would");
}

}  // namespace penrose::cli
