#include "fleet/deployment/deployment.h"

#include "fleet/deployment/role_settings.h"
#include "fleet/ohttp/encapsulation.h"
#include "fleet/protocol/directory.h"
#include "fleet/protocol/routes.h"
#include "fleet/roles/collector/options.h"
#include "fleet/roles/issuer/store.h"
#include "fleet/schemes/private_key.h"

namespace penrose::deployment {
namespace {

namespace fs = std::filesystem;

constexpr uint8_t kFirstGatewayKeyId = 1;
constexpr int64_t kDirectoryLifeSeconds = 365 * protocol::kDaySeconds;
constexpr std::array<std::string_view, 4> kDirectoryHolders = {"operator", "agent", "aggregator",
                                                               "issuer"};

void WriteDirectory(const Path& root, std::string_view text) {
  for (const std::string_view role : kDirectoryHolders) {
    if (fs::is_directory(root / role)) WriteFile(root / role / "directory.json", text);
  }
}

std::vector<std::string_view> RolesOf(const Plan& plan) {
  std::vector<std::string_view> roles = {"operator", "agent", "relay", "aggregator", "collector"};
  if (plan.task.needs_tokens) roles.emplace_back("issuer");
  return roles;
}

crypto::VerifyingKey SetUpIssuer(const Path& root, const protocol::Task& task, int64_t first_quota,
                                 Random& random) {
  const SecretBytes signing_key(random.Draw(crypto::kSigningKeyBytes));
  WriteSecretKey(root / "issuer/issuer.key", signing_key.view());
  if (first_quota > 0) {
    const SecretBytes key(random.Draw(protocol::kEnrolmentKeyBytes));
    issuer::Store(root / "issuer/issuer.db", task.id())
        .Enrol(std::string(kFirstEnrolment), first_quota, key.view());
    WriteSecretKey(root / "agent/enrolment.key", key.view());
  }
  return crypto::VerifyingKeyOf(signing_key);
}

protocol::Task WriteRoles(const Path& root, const Plan& plan, const Clock& clock, Random& random) {
  const auto private_key = schemes::GeneratePrivateKey(*plan.task.scheme);
  const SecretBytes signing_key(random.Draw(crypto::kSigningKeyBytes));
  const SecretBytes gateway_key(random.Draw(crypto::kHpkeKeyBytes));
  const SecretBytes token(random.Draw(protocol::kCollectorTokenBytes));
  protocol::Task task(plan.task, private_key->PublicParts(), crypto::VerifyingKeyOf(signing_key));

  for (const std::string_view role : RolesOf(plan)) {
    fs::create_directory(root / role);
    if (role != "agent") fs::permissions(root / role, fs::perms::owner_all);
    if (role != "relay") WriteFile(root / role / "task.json", task.ToText());
  }
  WriteSecretKey(root / "operator/signing.key", signing_key.view());
  WriteSecretKey(root / "aggregator/gateway.key", gateway_key.view());
  WriteSecretKey(root / "collector" / PrivateKeyFile(plan), private_key->Save().view());
  WriteSecretKey(root / "collector/aggregator.token", token.view());
  WriteSecretKey(root / "collector/password", random.Draw(collector::kPasswordBytes));

  protocol::Directory directory{clock.Now() + kDirectoryLifeSeconds,
                                ohttp::Gateway(kFirstGatewayKeyId, gateway_key).config()};
  if (plan.task.needs_tokens) directory.issuer = SetUpIssuer(root, task, plan.first_quota, random);
  WriteDirectory(root, directory.Sign(task, signing_key));
  WriteSettings(root, plan, crypto::Sha256(AsBytes(ToHex(token.view()))), random);
  return task;
}

}  // namespace

protocol::Task Create(const Path& folder, const Plan& plan, const Clock& clock, Random& random) {
  plan.task.Validate();
  CreateFolder(folder);
  if (!fs::is_empty(folder))
    Fail("{} is not empty; keys are never overwritten, so choose a new folder", folder.string());
  const TemporaryFolder staging(folder);
  protocol::Task task = WriteRoles(staging.path(), plan, clock, random);
  for (const std::string_view role : RolesOf(plan))
    fs::rename(staging.path() / role, folder / role);
  return task;
}

UnixSeconds RenewDirectory(const Path& folder, const Clock& clock) {
  const Path own = fs::exists(folder / "signing.key") ? folder : folder / "operator";
  const protocol::Task task = protocol::LoadTask(own / "task.json");
  protocol::Directory directory = protocol::LoadDirectory(task, own / "directory.json");
  directory.expires = clock.Now() + kDirectoryLifeSeconds;
  const std::string text =
      directory.Sign(task, ReadSecretKey(own / "signing.key", crypto::kSigningKeyBytes));
  if (own == folder) {
    WriteFile(own / "directory.json", text);
  } else {
    WriteDirectory(folder, text);
  }
  return directory.expires;
}

}  // namespace penrose::deployment
