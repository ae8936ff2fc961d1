#include "cli/commands.h"
#include "cli/output.h"
#include "cli/serving.h"
#include "common/base/json.h"
#include "common/base/text.h"
#include "fleet/dashboard/site.h"
#include "fleet/deployment/role_folder.h"
#include "fleet/roles/collector/aggregator_client.h"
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
    const std::unique_ptr<schemes::PrivateKey> key = collector::LoadPrivateKey(options);
    const Log log("collector");
    const Descriptor lock =
        deployment::LockForServing("collector", server.dir, db::Location(options.database), log);
    collector::Store store(options.database, options.task.id());
    collector::AggregatorClient client(options, store);
    const auto synchronise = [&] {
      if (options.result_days) {
        const UnixSeconds oldest =
            SystemClock().Now() - (*options.result_days * protocol::kDaySeconds);
        if (const int64_t sums = store.EraseResultsBefore(options.task.OpenPeriod(oldest));
            sums > 0)
          log.Info(fmt::format("erased {}, whose retention has passed", Count(sums, "sum")));
      }
      client.PublishCatalog();
      return client.Collect(*key, log);
    };
    if (once) {
      const std::vector<protocol::Period> periods = synchronise();
      Write(json ? ToText({{"periods", periods}})
                 : fmt::format("Collected {}.\n", Count(std::ssize(periods), "new period")));
      return;
    }
    const StopSignal stop;
    const SystemClock clock;
    collector::Health health(options, store, clock, log);
    const net::Server site(options.server, dashboard::SiteRoutes(options), log,
                           health.ToMonitoring());
    log.Info(fmt::format("listening on {} with the password in {}", site.address().Url(),
                         options.password.string()));
    stop.RepeatUntilStopped(options.poll_seconds, log, [&] { health.Watch(synchronise); });
  }
};

}  // namespace

void AddCollector(Command root) {
  root.Add<Collector>("collector",
                      "Serve as the collector, which decrypts released sums and shows them");
}

}  // namespace penrose::cli
