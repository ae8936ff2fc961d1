#include "cli/commands.h"
#include "cli/serving.h"
#include "fleet/roles/aggregator/service.h"

namespace penrose::cli {
namespace {

struct Aggregator : ServerArguments {
  void Run() const {
    aggregator::Options options = aggregator::Options::Load(dir);
    ApplyTo(options.server);
    const StopSignal stop;
    const Log log("aggregator");
    const std::vector<Descriptor> locks = TakeFolders("aggregator", dir, options, log);
    const SystemClock clock;
    SystemRandom random;
    aggregator::Service service(options, clock, random, log, [&] { return stop.HasCome(); });
    log.Info(fmt::format("listening on {} for task {}", service.address().Url(),
                         protocol::ShortId(options.task.id())));
    stop.RepeatUntilStopped(1, log, [&] { service.Maintain(); });
  }
};

}  // namespace

void AddAggregator(Command root) {
  root.Add<Aggregator>("aggregator",
                       "Serve as the aggregator, which adds reports that it cannot read");
}

}  // namespace penrose::cli
