#pragma once

#include "fleet/deployment/deployment.h"

namespace penrose::deployment {

// Writes each role's commented TOML file into its folder under `root`, with the servers' TLS
// identities and metrics tokens. `token_digest` is that of the collector's bearer token.
void WriteSettings(const Path& root, const Plan& plan, const crypto::Digest& token_digest,
                   Random& random);

}  // namespace penrose::deployment
