#pragma once

#include <map>

#include "common/net/address.h"
#include "fleet/ohttp/key_config.h"
#include "fleet/protocol/task.h"

// A server's secrets, and the public file by which the other parties know it.
namespace penrose::deployment {

constexpr std::array<std::string_view, 5> kServerRoles = {"issuer", "relay", "aggregator", "helper",
                                                          "collector"};

bool HasServer(const protocol::TaskParameters& task, std::string_view role);

// Fails unless `role` is one of those.
net::Address DefaultAddress(std::string_view role);
// Fails unless peers can connect to it.
net::Address ParsePublicAddress(std::string_view text);

// Writes the role's secrets and its certificate into `folder`, for a task of any of these
// schemes. If the role's folder under the task before is given, the server keeps what others know
// it by: its certificate, and the secrets of its page and its metrics. Returns the public file's
// text.
std::string WriteKeys(const Path& folder, std::string_view role, const net::Address& address,
                      std::span<const schemes::SchemeType* const> schemes, Random& random,
                      const std::optional<Path>& before);

inline std::string PublicFileName(std::string_view role) {
  return std::string(role) + ".public.json";
}
inline std::string PrivateKeyFileName(const schemes::SchemeType& scheme) {
  return std::string(scheme.name) + ".key";
}

// What the public files of one task's servers say.
struct PublicKeys {
  struct Server {
    net::Address address;
    std::string certificate_pem;
    // The public file, as this program writes it.
    std::string text;
    // Of what the file says, however it was saved.
    crypto::Digest digest;
  };

  // Takes the text of a public file, and returns its role. Fails if it has that role already.
  std::string Add(std::string_view text, const schemes::SchemeType& scheme);
  // The same for another party's file, which must have a public address. Errors name the path.
  std::string AddFile(const Path& file, const schemes::SchemeType& scheme);
  // Fails unless it has just the servers that such a task needs.
  void RequireServersOf(const protocol::TaskParameters& task) const;
  // Covers what a task's id does not: addresses, certificates, and the other keys.
  crypto::Digest Digest() const;

  // By role.
  std::map<std::string, Server> servers;
  std::optional<crypto::VerifyingKey> issuer;
  ohttp::KeyConfig gateway;
  schemes::PublicKeyParts collector;
  crypto::HpkePublicKey helper{};
  // Of the bearer tokens with which the collector calls the aggregator, and that the helper.
  crypto::Digest collector_token_digest{};
  crypto::Digest aggregator_token_digest{};
};

}  // namespace penrose::deployment
