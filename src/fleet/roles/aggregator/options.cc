#include "fleet/roles/aggregator/options.h"

#include "fleet/protocol/directory.h"
#include "fleet/storage/database.h"

namespace penrose::aggregator {
namespace {

constexpr int64_t kMostDays = 10'000;
// Keeps a release of the full layout under half of protocol::kMaxReleaseBytes.
constexpr int64_t kMostCohorts = 100'000;
// `submit` allows for a minute between its clock and the period that is open.
constexpr int64_t kMostGraceSeconds = 30;

// Checked at the start, since a wrong key would otherwise show only in the agents' errors.
ohttp::Gateway LoadGateway(const Settings& settings, const ohttp::KeyConfig& published) {
  const Path key_file = settings.File("gateway_key");
  ohttp::Gateway gateway(published.key_id, ReadSecretKey(key_file, crypto::kHpkeKeyBytes));
  if (gateway.config().public_key != published.public_key) {
    Fail("{}: this is the wrong gateway key: the key directory gives agents another",
         key_file.string());
  }
  return gateway;
}

Storage LoadStorage(const Settings& settings, const protocol::TaskParameters& task) {
  const int64_t period_seconds = task.period_seconds;
  const auto [database, release_mark] = storage::Place::From(settings, "aggregator");
  Storage storage{database, release_mark};
  // By default within the first 2% of a period, in which agents send nothing.
  storage.grace_seconds =
      settings.OptionalInteger("grace_seconds", 0, std::min(kMostGraceSeconds, period_seconds / 2))
          .value_or(std::min<int64_t>(10, period_seconds / 100));
  if (const auto days = settings.OptionalInteger("release_days", 1, kMostDays))
    storage.release_seconds = *days * protocol::kDaySeconds;
  // A discovered application must last until a whole longest bucket has had the chance to release
  // it.
  if (task.has_ladder()) {
    storage.discovery_seconds = std::max(
        storage.discovery_seconds, 3 * protocol::kLadder.back().periods * task.period_seconds);
  }
  if (const auto days = settings.OptionalInteger("discovery_days", 1, kMostDays))
    storage.discovery_seconds = *days * protocol::kDaySeconds;
  storage.max_cohorts =
      settings.OptionalInteger("max_cohorts", 1, kMostCohorts).value_or(storage.max_cohorts);
  storage.max_discovered =
      settings.OptionalInteger("max_discovered", 0, 1'000'000).value_or(storage.max_discovered);
  return storage;
}

}  // namespace

Options Options::Load(const Path& location) {
  const Settings settings = Settings::Load(
      location, "aggregator",
      net::ServerOptions::KeysAnd({"task", "predecessor", "directory", "database", "release_mark",
                                   "gateway_key", "collector_token_sha256", "issuer_url",
                                   "issuer_certificate", "grace_seconds", "release_days",
                                   "discovery_days", "max_cohorts", "max_discovered", "helper_url",
                                   "helper_certificate", "helper_token"}));
  protocol::Task task = protocol::LoadTask(settings.File("task"));
  const protocol::Directory directory = protocol::LoadDirectory(task, settings.File("directory"));
  Storage storage = LoadStorage(settings, task.parameters());
  const bool has_helper = task.parameters().has_helper();
  Options options{net::ServerOptions::From(settings),
                  std::move(task),
                  std::move(storage),
                  LoadGateway(settings, directory.gateway),
                  tokens::BearerGuard::From(settings, "collector"),
                  directory.issuer,
                  directory.issuer ? net::Peer::From(settings, "issuer") : net::Peer(),
                  has_helper ? net::Peer::From(settings, "helper") : net::Peer(),
                  has_helper ? settings.File("helper_token") : Path(),
                  settings.File("directory")};
  options.predecessor = serving::LoadPredecessor<Options>(settings, options.task);
  return options;
}

}  // namespace penrose::aggregator
