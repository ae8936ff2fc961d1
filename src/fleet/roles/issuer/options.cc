#include "fleet/roles/issuer/options.h"

namespace penrose::issuer {

Options Options::Load(const Path& location) {
  const Settings settings =
      Settings::Load(location, "issuer",
                     net::ServerOptions::KeysAnd({"task", "predecessor", "directory", "signing_key",
                                                  "database", "max_requests_per_minute"}));
  Options options{net::ServerOptions::RateLimitedFrom(settings),
                  protocol::LoadTask(settings.File("task")), settings.File("directory"),
                  settings.File("signing_key"), settings.File("database")};
  options.predecessor = serving::LoadPredecessor<Options>(settings, options.task);
  return options;
}

}  // namespace penrose::issuer
