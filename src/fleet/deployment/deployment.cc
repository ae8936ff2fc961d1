#include "fleet/deployment/deployment.h"

#include "fleet/deployment/inheritance.h"
#include "fleet/deployment/role_settings.h"
#include "fleet/protocol/directory.h"
#include "fleet/protocol/routes.h"
#include "fleet/protocol/succession.h"
#include "fleet/roles/issuer/store.h"

namespace penrose::deployment {
namespace {

namespace fs = std::filesystem;

constexpr int64_t kDirectoryLifeSeconds = 365 * protocol::kDaySeconds;
constexpr auto kDirectoryHolders = std::to_array<std::string_view>(
    {"operator", "agent", "servers", "aggregator", "helper", "issuer"});

void WriteDirectory(const Path& root, std::string_view text) {
  for (const std::string_view role : kDirectoryHolders) {
    if (fs::is_directory(root / role)) WriteFile(root / role / "directory.json", text);
  }
}

// `fill` writes into a hidden folder, whose content moves to `folder` when it is complete.
template <typename Fill>
auto FillNewFolder(const Path& folder, const Fill& fill) {
  CreateFolder(folder);
  if (!fs::is_empty(folder))
    Fail("{} is not empty; keys are never overwritten, so choose a new folder", folder.string());
  const TemporaryFolder staging(folder);
  auto result = fill(staging.path());
  for (const Path& entry : std::vector<Path>(fs::directory_iterator(staging.path()), {}))
    fs::rename(entry, folder / entry.filename());
  return result;
}

Path NewPrivateFolder(Path folder) {
  fs::create_directory(folder);
  fs::permissions(folder, fs::perms::owner_all);
  return folder;
}

// Writes the operator's and the agents' folders, and the key directory for all who hold one.
protocol::Task WriteTask(const Path& root, const protocol::TaskParameters& parameters,
                         const PublicKeys& keys, const Clock& clock, Random& random) {
  const SecretBytes signing_key(random.Draw(crypto::kSigningKeyBytes));
  protocol::Task task(parameters, keys.collector, crypto::VerifyingKeyOf(signing_key), keys.helper);
  WriteSecretKey(NewPrivateFolder(root / "operator") / "signing.key", signing_key.view());
  fs::create_directory(root / "agent");
  for (const char* role : {"operator", "agent"})
    WriteFile(root / role / "task.json", task.ToText());
  const protocol::Directory directory{clock.Now() + kDirectoryLifeSeconds, keys.gateway,
                                      keys.issuer};
  WriteDirectory(root, directory.Sign(task, signing_key));
  WriteSettings(root / "agent", "agent", parameters, keys);
  return task;
}

void SetUpServer(const Path& folder, const std::string& role, const protocol::Task& task,
                 const PublicKeys& keys) {
  if (role != "relay") WriteFile(folder / "task.json", task.ToText());
  WriteSettings(folder, role, task.parameters(), keys);
}

void EnrolFirst(const Path& root, const protocol::Task& task, int64_t quota, Random& random) {
  const SecretBytes key(random.Draw(protocol::kEnrolmentKeyBytes));
  issuer::Store(root / "issuer/issuer.db", task.id())
      .Enrol(std::string(kFirstEnrolment), quota, key.view());
  WriteSecretKey(root / "agent/enrolment.key", key.view());
}

PublicKeys PublicKeysIn(const Path& folder, const schemes::SchemeType& scheme) {
  PublicKeys keys;
  for (const std::string_view role : kServerRoles) {
    if (fs::exists(folder / PublicFileName(role)))
      keys.AddFile(folder / PublicFileName(role), scheme);
  }
  return keys;
}

void RequireMadeFrom(const PublicKeys& keys, const protocol::Task& task,
                     const protocol::Directory& directory) {
  keys.RequireServersOf(task.parameters());
  const auto require = [](bool is_held, std::string_view role) {
    if (!is_held) Fail("the task does not hold the key of {}", PublicFileName(role));
  };
  require(task.scheme().public_key() == keys.collector, "collector");
  require(task.helper_key() == keys.helper, "helper");
  require(directory.gateway.Encode() == keys.gateway.Encode(), "aggregator");
  require(directory.issuer == keys.issuer, "issuer");
}

// A party's public file has its keys for every scheme, so the new task's scheme does not matter.
void RequireNewKeys(const PublicKeys& keys, const protocol::Task& predecessor) {
  std::vector old_keys = {ToHex(predecessor.scheme().public_key().front())};
  if (predecessor.parameters().has_helper()) old_keys.push_back(ToHex(predecessor.helper_key()));
  for (const auto& [role, server] : keys.servers) {
    for (const std::string& key : old_keys) {
      if (server.text.find(key) != std::string::npos)
        Fail("{} has the old task's key; each party makes new keys", PublicFileName(role));
    }
  }
}

// Returns the role's old folder, if the task is a signed successor of that one's.
std::optional<Path> CopySuccession(const Path& folder, const Path& published,
                                   const std::optional<Path>& before, std::string_view role,
                                   const protocol::Task& task) {
  const Path file = published / protocol::kSuccessionFile;
  if (!before && !fs::exists(file)) return std::nullopt;
  // A helper that is new to the fleet has no task before.
  if (!before && role == "helper") return std::nullopt;
  if (!before)
    Fail(
        "agents are to follow to this task, so your server must serve the old one too: give its "
        "folder with --succeeds");
  if (!fs::exists(file)) Fail("{} is missing; `penrose init --switch-in` signs it", file.string());
  Path old_folder = OldRoleFolder(*before, role);
  if (role == "relay") return old_folder;
  const std::string text = ReadFile(file);
  About(file.string(), [&] {
    protocol::Succession::Verify(protocol::LoadTask(old_folder / "task.json"), text)
        .RequireLeadsTo(task, protocol::LoadDirectory(task, published / "directory.json"));
  });
  WriteFile(folder / protocol::kSuccessionFile, text);
  return old_folder;
}

}  // namespace

Path MakeKeys(const Path& folder, std::string_view role, const net::Address& address,
              Random& random, const std::optional<Path>& before) {
  return FillNewFolder(folder, [&](const Path& staging) {
    fs::permissions(folder, fs::perms::owner_all);
    WriteFile(staging / PublicFileName(role),
              WriteKeys(staging, role, address, schemes::AllSchemes(), random, before));
    return folder / PublicFileName(role);
  });
}

protocol::Task Assemble(const Path& folder, const Plan& plan,
                        const std::vector<std::string>& public_files,
                        const protocol::Task* predecessor, const Clock& clock, Random& random) {
  const protocol::TaskParameters& parameters = plan.task;
  parameters.Validate();
  if (plan.rotation) RequireFollowable(*plan.rotation, parameters);
  PublicKeys keys;
  for (const std::string& file : public_files) keys.AddFile(file, *parameters.scheme);
  keys.RequireServersOf(parameters);
  if (predecessor != nullptr) RequireNewKeys(keys, *predecessor);
  return FillNewFolder(folder, [&](const Path& root) {
    fs::create_directory(root / "servers");
    protocol::Task task = WriteTask(root, parameters, keys, clock, random);
    WriteFile(root / "servers/task.json", task.ToText());
    for (const auto& [role, server] : keys.servers)
      WriteFile(root / "servers" / PublicFileName(role), server.text);
    if (plan.rotation) {
      SignSuccessor(*plan.rotation, root, keys, clock);
      RememberSuccessor(*plan.rotation, root);
    }
    return task;
  });
}

Membership Join(const Path& folder, const Path& published, const std::optional<Path>& before,
                const Clock& clock) {
  protocol::Task task = protocol::LoadTask(published / "task.json");
  const schemes::SchemeType& scheme = *task.parameters().scheme;
  const PublicKeys own = PublicKeysIn(folder, scheme);
  if (own.servers.size() != 1 || !fs::exists(folder / "tls.key")) {
    Fail("{} is not a folder from `penrose keygen`, with one party's secrets and public file",
         folder.string());
  }
  const auto& [role, server] = *own.servers.begin();
  if (fs::exists(folder / (role + ".toml")))
    Fail("{} has joined a task already; another task needs new keys", folder.string());
  const PublicKeys keys = PublicKeysIn(published, scheme);
  const Path directory = published / "directory.json";
  About(published.string(), [&] {
    if (!keys.servers.contains(role) || keys.servers.at(role).digest != server.digest)
      Fail("the task was not made from your {}", PublicFileName(role));
    RequireMadeFrom(keys, task, protocol::LoadDirectory(task, directory));
  });
  const std::optional<Path> old_folder = CopySuccession(folder, published, before, role, task);
  if (std::ranges::count(kDirectoryHolders, role) > 0)
    WriteFile(folder / "directory.json", ReadFile(directory));
  SetUpServer(folder, role, task, keys);
  if (old_folder) ServeWithPredecessor(folder, *old_folder, role, clock);
  return {role, std::move(task), keys.Digest()};
}

protocol::Task Create(const Path& folder, const Plan& plan, const Clock& clock, Random& random) {
  plan.task.Validate();
  std::map<std::string, net::Address> addresses = plan.addresses;
  for (const std::string_view role : kServerRoles) addresses.emplace(role, DefaultAddress(role));
  std::erase_if(addresses, [&](const auto& server) { return !HasServer(plan.task, server.first); });
  std::map<std::string, Path> old_folders;
  if (plan.rotation) {
    RequireFollowable(*plan.rotation, plan.task);
    const protocol::Task before = LoadTaskAt(plan.rotation->old_folder);
    for (const auto& [role, address] : addresses) {
      if (HasServer(before.parameters(), role))
        old_folders[role] = OldRoleFolder(plan.rotation->old_folder, role);
    }
  }
  return FillNewFolder(folder, [&](const Path& root) {
    const std::array schemes = {plan.task.scheme};
    PublicKeys keys;
    for (const auto& [role, address] : addresses) {
      const auto before =
          old_folders.contains(role) ? std::optional(old_folders[role]) : std::nullopt;
      keys.Add(WriteKeys(NewPrivateFolder(root / role), role, address, schemes, random, before),
               *plan.task.scheme);
    }
    protocol::Task task = WriteTask(root, plan.task, keys, clock, random);
    for (const auto& [role, address] : addresses) SetUpServer(root / role, role, task, keys);
    if (plan.task.needs_tokens && plan.first_quota > 0)
      EnrolFirst(root, task, plan.first_quota, random);
    if (plan.rotation) SignSuccessor(*plan.rotation, root, keys, clock);
    for (const auto& [role, old_folder] : old_folders) {
      CopySuccession(root / role, root / "operator", old_folder, role, task);
      ServeWithPredecessor(root / role, old_folder, role, clock);
    }
    if (plan.rotation) RememberSuccessor(*plan.rotation, root);
    return task;
  });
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
