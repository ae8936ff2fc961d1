#include "cli/commands.h"
#include "cli/output.h"
#include "cli/serving.h"
#include "common/base/json.h"
#include "common/base/text.h"
#include "fleet/dashboard/site.h"
#include "fleet/roles/collector/health.h"

namespace penrose::cli {
namespace {

struct Collector {
  ServerArguments server;
  bool once = false;
  bool json = false;

  void Declare(Command command) {
    server.Declare(command);
    command.Flag("--once", once, "Collect what has been released and exit, serving nothing");
    command.Flag("--json", json, "With --once, write only JSON to standard output");
  }

  void Run() const {
    if (json && !once) Fail<UsageError>("--json goes with --once");
    collector::Options options = collector::Options::Load(server.dir);
    server.ApplyTo(options.server);
    const Log log("collector");
    const std::vector<Descriptor> locks = TakeFolders("collector", server.dir, options, log);
    const SystemClock clock;
    collector::Collection collection(options, clock, log);
    if (once) {
      const std::vector<protocol::Period> periods = collection.Poll();
      Write(json ? ToText({{"periods", periods}})
                 : fmt::format("Collected {}.\n", Count(std::ssize(periods), "new period")));
      return;
    }
    const StopSignal stop;
    collector::Health health(options, collection, clock, log);
    const net::Server site(options.server, dashboard::SiteRoutes(options), log,
                           health.ToMonitoring());
    log.Info(fmt::format("listening on {} with the password in {}", site.address().Url(),
                         options.password.string()));
    stop.RepeatUntilStopped(options.poll_seconds, log, [&] { health.Poll(); });
  }
};

}  // namespace

void AddCollector(Command root) {
  root.Add<Collector>("collector",
                      "Serve as the collector, which decrypts released sums and shows them");
}

}  // namespace penrose::cli
