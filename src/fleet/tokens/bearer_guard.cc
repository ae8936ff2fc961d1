#include "fleet/tokens/bearer_guard.h"

#include "common/base/error.h"

namespace penrose::tokens {

BearerGuard BearerGuard::From(const Settings& settings, const std::string& role) {
  const std::string key = role + "_token_sha256";
  const std::string hex = settings.Text(key);
  return {role,
          About(key, [&] { return ToArray<sizeof(crypto::Digest)>(FromHex(hex), "the digest"); })};
}

std::optional<net::Response> BearerGuard::operator()(const net::Request& head) const {
  const std::string_view token = net::Credentials(head.authorization, "bearer");
  if (crypto::MatchesDigest(AsBytes(token), digest)) return std::nullopt;
  return net::Unauthorized(token.empty()
                               ? fmt::format("this needs the {}'s bearer token", role)
                               : fmt::format("the token is not that of this task's {}", role));
}

}  // namespace penrose::tokens
