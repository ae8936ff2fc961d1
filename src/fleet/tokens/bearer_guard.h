#pragma once

#include "common/base/settings.h"
#include "common/crypto/hash.h"
#include "common/net/router.h"

namespace penrose::tokens {

// Keeps a route to one peer. The server has only the digest of that peer's bearer token.
struct BearerGuard {
  std::string role;
  crypto::Digest digest{};

  // From the key `<role>_token_sha256`.
  static BearerGuard From(const Settings& settings, const std::string& role);

  // As net::Route::guard.
  std::optional<net::Response> operator()(const net::Request& head) const;
};

}  // namespace penrose::tokens
