#pragma once

#include "common/net/server_options.h"
#include "fleet/serving/predecessor.h"

namespace penrose::issuer {

// The key is named here and read by the service alone, so that listing enrolments needs none.
struct Options {
  net::ServerOptions server;
  protocol::Task task;
  Path directory;
  Path signing_key;
  Path database;
  // Null unless a rotation is under way.
  std::shared_ptr<const serving::Predecessor<Options>> predecessor;

  // From issuer.toml; `location` is as for Settings::Load().
  static Options Load(const Path& location);
};

}  // namespace penrose::issuer
