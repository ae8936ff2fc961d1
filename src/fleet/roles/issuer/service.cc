#include "fleet/roles/issuer/service.h"

#include "fleet/protocol/directory.h"

namespace penrose::issuer {
namespace {

// Checked at the start, since a wrong key would otherwise show only in the agents' errors.
SecretBytes LoadSigningKey(const Options& options) {
  SecretBytes key = ReadSecretKey(options.signing_key, crypto::kSigningKeyBytes);
  if (crypto::VerifyingKeyOf(key) !=
      protocol::LoadDirectory(options.task, options.directory).issuer) {
    Fail("{}: this is the wrong issuer key: the key directory names another",
         options.signing_key.string());
  }
  return key;
}

template <typename Work>
net::Response Answer(std::string_view media_type, const Work& work) {
  try {
    return {.content_type = std::string(media_type), .body = std::string(AsText(work()))};
  } catch (const protocol::Refusal& refusal) {
    return refusal.status() == protocol::kNotAdmitted
               ? net::Unauthorized(refusal.what())
               : net::Problem(refusal.status(), refusal.what());
  }
}

}  // namespace

Service::Service(const Options& options, const Clock& clock, const Log& log)
    : directory_(options.directory),
      issuer_(options.task, LoadSigningKey(options), options.database, clock),
      server_(options.server, Routes(), log) {}

std::vector<net::Route> Service::Routes() {
  // Read each time, so that a renewal needs no restart.
  const auto get_directory = [this](const net::Request&) {
    return net::Response{.content_type = "application/json", .body = ReadFile(directory_)};
  };
  return {{.method = "GET", .path = std::string(protocol::kDirectoryPath), .handle = get_directory},
          {.method = "GET",
           .path = fmt::format("{}*", protocol::kTokenKeysPath),
           .handle = std::bind_front(&Service::GetKey, this)},
          {.method = "POST",
           .path = fmt::format("{}*", protocol::kTokensPath),
           .content_type = std::string(protocol::kTokenRequestMediaType),
           .max_body_bytes = protocol::kTokenRequestBytes,
           .handle = std::bind_front(&Service::PostTokenRequest, this)}};
}

net::Response Service::GetKey(const net::Request& request) {
  return Answer(protocol::kTokenKeyMediaType,
                [&] { return issuer_.StateKey(protocol::PeriodAtEnd(request.path)); });
}

net::Response Service::PostTokenRequest(const net::Request& request) {
  return Answer(protocol::kTokenResponseMediaType, [&] {
    const SecretBytes key(protocol::RefuseWith(protocol::kNotAdmitted, [&] {
      return About("the enrolment key",
                   [&] { return FromHex(net::Credentials(request.authorization, "bearer")); });
    }));
    return issuer_.Issue(key.view(), protocol::PeriodAtEnd(request.path), AsBytes(request.body));
  });
}

}  // namespace penrose::issuer
