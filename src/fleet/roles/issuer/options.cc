#include "fleet/roles/issuer/options.h"

namespace penrose::issuer {

Options Options::Load(const Path& location) {
  const Settings settings =
      Settings::Load(location, "issuer",
                     net::ServerOptions::KeysAnd({"task", "directory", "signing_key", "database",
                                                  "max_requests_per_minute"}));
  return {net::ServerOptions::RateLimitedFrom(settings), protocol::LoadTask(settings.File("task")),
          settings.File("directory"), settings.File("signing_key"), settings.File("database")};
}

}  // namespace penrose::issuer
