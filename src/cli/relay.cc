#include "fleet/roles/relay/relay.h"

#include "cli/commands.h"
#include "cli/serving.h"

namespace penrose::cli {
namespace {

struct Relay : ServerArguments {
  void Run() const {
    relay::Options options = relay::Options::Load(dir);
    ApplyTo(options.server);
    const StopSignal stop;
    const Log log("relay");
    const relay::Relay server(options, log);
    log.Info(fmt::format("listening on {} for {}", server.address().Url(), options.aggregator.url));
    stop.Wait(log);
  }
};

}  // namespace

void AddRelay(Command root) {
  root.Add<Relay>("relay", "Serve as the relay, which hides who sent each report");
}

}  // namespace penrose::cli
