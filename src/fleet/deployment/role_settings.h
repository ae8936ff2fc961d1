#pragma once

#include "fleet/deployment/deployment.h"

namespace penrose::deployment {

// Its name in the collector's folder.
inline std::string PrivateKeyFile(const Plan& plan) {
  return std::string(plan.task.scheme->name) + ".key";
}

// Writes each role's commented TOML file into its folder under `root`, with the servers' TLS
// identities and metrics tokens. `token_digest` is that of the collector's bearer token.
void WriteSettings(const Path& root, const Plan& plan, const crypto::Digest& token_digest,
                   Random& random);

}  // namespace penrose::deployment
