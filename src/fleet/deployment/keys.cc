#include "fleet/deployment/keys.h"

#include "common/base/json.h"
#include "common/base/text.h"
#include "common/crypto/certificate.h"
#include "common/net/server_options.h"
#include "fleet/ohttp/encapsulation.h"
#include "fleet/protocol/routes.h"
#include "fleet/roles/collector/options.h"
#include "fleet/schemes/private_key.h"

namespace penrose::deployment {
namespace {

constexpr std::string_view kPublicFormat = "penrose-public-keys";
constexpr int kPublicVersion = 1;
constexpr uint8_t kFirstGatewayKeyId = 1;

SecretBytes NewSecret(const Path& file, size_t size, Random& random) {
  SecretBytes secret(random.Draw(size));
  WriteSecretKey(file, secret.view());
  return secret;
}

// Returns the certificate.
std::string WriteTlsIdentity(const Path& folder, std::string_view role, const std::string& host) {
  std::vector<std::string> hosts = {"localhost", "127.0.0.1", "::1"};
  if (std::ranges::find(hosts, host) == hosts.end()) hosts.push_back(host);
  const crypto::TlsIdentity identity =
      crypto::NewTlsIdentity(fmt::format("Penrose {}", role), hosts);
  WriteSecretFile(folder / "tls.key", identity.private_key_pem);
  WriteFile(folder / "tls.crt", identity.certificate_pem);
  return identity.certificate_pem;
}

// Returns the certificate.
std::string KeepIdentity(const Path& folder, const Path& before) {
  for (const char* name : {"tls.key", "tls.crt", "metrics.token", "password"}) {
    if (exists(before / name)) std::filesystem::copy(before / name, folder / name);
  }
  return ReadFile(before / "tls.crt");
}

// Returns its digest.
std::string NewBearerToken(const Path& file, size_t size, Random& random) {
  return ToHex(crypto::Sha256(AsBytes(ToHex(NewSecret(file, size, random).view()))));
}

// Returns the public key.
Json NewPrivateKey(const Path& folder, const schemes::SchemeType& scheme) {
  const auto private_key = schemes::GeneratePrivateKey(scheme);
  WriteSecretKey(folder / PrivateKeyFileName(scheme), private_key->Save().view());
  Json published;
  for (size_t i = 0; const Bytes& part : private_key->PublicParts())
    published[std::string(scheme.key_parts[i++])] = ToHex(part);
  return published;
}

// A key or a digest.
std::array<uint8_t, 32> FixedMember(const Json& json, const std::string& name) {
  return ToArray<32>(HexMember(json, name), name);
}

}  // namespace

bool HasServer(const protocol::TaskParameters& task, std::string_view role) {
  return (role != "issuer" || task.needs_tokens) && (role != "helper" || task.has_helper());
}

net::Address DefaultAddress(std::string_view role) {
  const std::map<std::string_view, uint16_t> ports = {{"relay", 8441},
                                                      {"aggregator", 8442},
                                                      {"collector", 8443},
                                                      {"issuer", 8444},
                                                      {"helper", 8445}};
  if (!ports.contains(role))
    Fail("\"{}\" is not issuer, relay, aggregator, helper or collector", Excerpt(role));
  return {"127.0.0.1", ports.at(role)};
}

net::Address ParsePublicAddress(std::string_view text) {
  net::Address address = net::Address::Parse(text);
  if (address.port == 0 || address.host == "0.0.0.0" || address.host == "::") {
    Fail("peers cannot connect to {}; give the address that they know the server by",
         address.ToString());
  }
  return address;
}

std::string WriteKeys(const Path& folder, std::string_view role, const net::Address& address,
                      std::span<const schemes::SchemeType* const> schemes, Random& random,
                      const std::optional<Path>& before) {
  Json published = NewDocument(kPublicFormat, kPublicVersion);
  published["role"] = role;
  published["address"] = address.ToString();
  published["certificate"] =
      before ? KeepIdentity(folder, *before) : WriteTlsIdentity(folder, role, address.host);
  if (!exists(folder / "metrics.token"))
    NewSecret(folder / "metrics.token", net::kMetricsTokenBytes, random);
  if (role == "issuer") {
    const SecretBytes key = NewSecret(folder / "issuer.key", crypto::kSigningKeyBytes, random);
    published["issuer_key"] = ToHex(crypto::VerifyingKeyOf(key));
  } else if (role == "aggregator") {
    const SecretBytes key = NewSecret(folder / "gateway.key", crypto::kHpkeKeyBytes, random);
    published["gateway_key_config"] =
        ToHex(ohttp::Gateway(kFirstGatewayKeyId, key).config().Encode());
    if (std::ranges::any_of(schemes, &schemes::SchemeType::has_helper)) {
      published["token_sha256"] =
          NewBearerToken(folder / "helper.token", protocol::kAggregatorTokenBytes, random);
    }
  } else if (role == "helper") {
    const SecretBytes key = NewSecret(folder / "helper.key", crypto::kHpkeKeyBytes, random);
    published["helper_key"] = ToHex(crypto::HpkeKeyPair(key).public_key());
  } else if (role == "collector") {
    for (const schemes::SchemeType* scheme : schemes)
      published[std::string(scheme->name)] = NewPrivateKey(folder, *scheme);
    published["token_sha256"] =
        NewBearerToken(folder / "aggregator.token", protocol::kCollectorTokenBytes, random);
    if (!exists(folder / "password"))
      NewSecret(folder / "password", collector::kPasswordBytes, random);
  }
  return ToText(published);
}

std::string PublicKeys::Add(std::string_view text, const schemes::SchemeType& scheme) {
  const Json json = ParseDocument(text, kPublicFormat, kPublicVersion);
  std::string role = TextMember(json, "role");
  if (std::ranges::count(kServerRoles, role) == 0)
    Fail("\"{}\" is no server's role", Excerpt(role));
  if (servers.contains(role)) Fail("this is a second public file of the {}", role);
  ByteWriter content;
  if (role == "issuer") {
    issuer = FixedMember(json, "issuer_key");
    content.Put(*issuer);
  } else if (role == "aggregator") {
    gateway = ohttp::KeyConfig::Decode(HexMember(json, "gateway_key_config"));
    content.PutSized(gateway.Encode());
    if (scheme.has_helper) content.Put(aggregator_token_digest = FixedMember(json, "token_sha256"));
  } else if (role == "helper") {
    content.Put(helper = FixedMember(json, "helper_key"));
    if (helper == crypto::HpkePublicKey()) Fail("its helper_key is all zeros");
  } else if (role == "collector") {
    for (const std::string_view part : scheme.key_parts)
      collector.push_back(HexMember(Member(json, std::string(scheme.name)), std::string(part)));
    for (const Bytes& part : collector) content.PutSized(part);
    content.Put(collector_token_digest = FixedMember(json, "token_sha256"));
  }
  Server& server = servers[role] = {net::Address::Parse(TextMember(json, "address")),
                                    TextMember(json, "certificate"), ToText(json)};
  if (!server.certificate_pem.starts_with("-----BEGIN CERTIFICATE-----"))
    Fail("its certificate is not in PEM");
  for (const std::string& part : {role, server.address.ToString(), server.certificate_pem})
    content.PutSized(AsBytes(part));
  server.digest = crypto::Sha256(content.Finish());
  return role;
}

std::string PublicKeys::AddFile(const Path& file, const schemes::SchemeType& scheme) {
  const std::string text = ReadFile(file);
  return About(file.string(), [&] {
    std::string role = Add(text, scheme);
    ParsePublicAddress(servers.at(role).address.ToString());
    return role;
  });
}

crypto::Digest PublicKeys::Digest() const {
  ByteWriter all;
  for (const auto& [role, server] : servers) all.Put(server.digest);
  return crypto::Sha256(all.Finish());
}

void PublicKeys::RequireServersOf(const protocol::TaskParameters& task) const {
  if (issuer && !task.needs_tokens) Fail("a task with open admission has no issuer");
  if (servers.contains("helper") && !task.has_helper())
    Fail("a task under {} has no helper; one with `--scheme prio3` has", task.scheme->name);
  for (const std::string_view role : kServerRoles) {
    if (!servers.contains(std::string(role)) && HasServer(task, role))
      Fail("{} is missing; `penrose keygen {} DIR` makes it", PublicFileName(role), role);
  }
  if (std::ranges::count(collector, ToBytes(helper)) > 0)
    Fail("{} has the collector's key, who could then read its shares", PublicFileName("helper"));
}

}  // namespace penrose::deployment
