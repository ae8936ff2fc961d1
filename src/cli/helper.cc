#include "cli/commands.h"
#include "cli/serving.h"
#include "fleet/roles/helper/service.h"

namespace penrose::cli {
namespace {

struct Helper : ServerArguments {
  void Run() const {
    helper::Options options = helper::Options::Load(dir);
    ApplyTo(options.server);
    const StopSignal stop;
    const Log log("helper");
    const std::vector<Descriptor> locks = TakeFolders("helper", dir, options, log);
    const SystemClock clock;
    SystemRandom random;
    helper::Service service(options, clock, random, log, [&] { return stop.HasCome(); });
    log.Info(fmt::format("listening on {} for task {}", service.address().Url(),
                         protocol::ShortId(options.task.id())));
    stop.RepeatUntilStopped(1, log, [&] { service.Maintain(); });
  }
};

}  // namespace

void AddHelper(Command root) {
  root.Add<Helper>("helper",
                   "Serve as the helper, which holds the other share of each Prio3 report");
}

}  // namespace penrose::cli
