#include "cli/commands.h"
#include "cli/serving.h"
#include "fleet/roles/issuer/service.h"

namespace penrose::cli {
namespace {

struct Issuer : ServerArguments {
  void Run() const {
    issuer::Options options = issuer::Options::Load(dir);
    ApplyTo(options.server);
    const StopSignal stop;
    const Log log("issuer");
    const std::vector<Descriptor> locks = TakeFolders("issuer", dir, options, log);
    const SystemClock clock;
    issuer::Service service(options, clock, log);
    log.Info(fmt::format("listening on {} for task {}", service.address().Url(),
                         protocol::ShortId(options.task.id())));
    stop.RepeatUntilStopped(1, log, [&] { service.Maintain(); });
  }
};

}  // namespace

void AddIssuer(Command root) {
  root.Add<Issuer>("issuer", "Serve as the issuer, which admits each enrolled GPU once a period");
}

}  // namespace penrose::cli
