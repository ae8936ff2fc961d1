#include "fleet/deployment/rotation.h"

#include <regex>

#include "common/base/json.h"
#include "common/base/text.h"
#include "fleet/deployment/inheritance.h"
#include "fleet/protocol/succession.h"
#include "fleet/roles/agent/options.h"
#include "fleet/roles/aggregator/options.h"
#include "fleet/roles/collector/options.h"
#include "fleet/roles/relay/relay.h"

namespace penrose::deployment {
namespace {

// In the old operator's folder.
constexpr std::string_view kSuccessorFile = "successor.json";
// An agent asks often enough to be sure of a successor within this many periods.
constexpr int64_t kLeastPeriodsToSwitch = 2;

constexpr std::string_view kPredecessorSettings = R"(
# This server also serves the task of that folder. Remove the line once that task is finished.
predecessor = {}
)";

Path OperatorFolder(const Rotation& rotation) {
  const Path& folder = rotation.old_folder;
  return exists(folder / "operator") ? folder / "operator" : folder;
}

// Those that belong to the server rather than to its task, and name no file. PostgreSQL's URL is
// kept too, so that the server stops at the old task's database and does not fall back on SQLite.
std::string WithOldSettings(const std::string& settings, const std::string& old_settings) {
  static const std::regex kept(
      R"(^[ \t]*(listen|max_\w+|\w+_(?:url|days|seconds)|note|synthetic|database(?=[ \t]*=[ \t]*.postgres))[ \t]*=.*)",
      std::regex::multiline);
  std::string merged = settings;
  for (std::sregex_iterator line(old_settings.begin(), old_settings.end(), kept), end; line != end;
       ++line) {
    const size_t at = merged.find(fmt::format("\n{} = ", line->str(1)));
    if (at == kNowhere) {
      merged += line->str() + "\n";
    } else {
      merged.replace(at + 1, merged.find('\n', at + 1) - at - 1, line->str());
    }
  }
  return merged;
}

// By role. A folder that cannot be read tells nothing.
std::map<std::string, std::string> UrlsIn(const Path& folder) {
  std::map<std::string, std::string> urls;
  const auto read = [](const std::function<void()>& settings) {
    try {
      settings();
    } catch (const Error&) {
      return;
    }
  };
  read([&] {
    const agent::Options options = agent::Options::Load(folder);
    urls[options.route.tor_proxy ? "aggregator" : "relay"] = options.route.url;
    urls["issuer"] = options.issuer.url;
  });
  read([&] { urls["aggregator"] = relay::Options::Load(folder).aggregator.url; });
  read([&] { urls["helper"] = aggregator::Options::Load(folder).helper.url; });
  read([&] { urls["collector"] = collector::Options::Load(folder).server.listen.Url(); });
  return urls;
}

}  // namespace

std::optional<net::Address> PublishedAddress(const Path& folder, std::string_view role) {
  const Path file = folder / PublicFileName(role);
  if (!exists(file)) return std::nullopt;
  return About(file.string(), [&] {
    return net::Address::Parse(TextMember(Json::parse(ReadFile(file), nullptr, false), "address"));
  });
}

std::map<std::string, net::Address> AddressesAt(const Path& location) {
  constexpr std::string_view kScheme = "https://";
  std::map<std::string, net::Address> addresses;
  if (!is_directory(location)) return addresses;
  for (const auto& [role, url] : UrlsIn(location)) {
    // One with a path, or without a port, is a proxy's.
    if (std::ranges::count(url, '/') == 2 && url.rfind(':') > kScheme.size())
      addresses[role] = net::Address::Parse(url.substr(kScheme.size()));
  }
  for (const std::string_view role : kServerRoles) {
    if (const std::optional<net::Address> address = PublishedAddress(location / "servers", role))
      addresses[std::string(role)] = *address;
  }
  return addresses;
}

Path OldRoleFolder(const Path& location, std::string_view role) {
  for (const Path& folder : {location, location / role}) {
    if (exists(folder / fmt::format("{}.toml", role))) return absolute(folder).lexically_normal();
  }
  Fail("{} does not have the old task's {}, whose certificate the successor must keep",
       location.string(), role);
}

void RequireFollowable(const Rotation& rotation, const protocol::TaskParameters& successor) {
  const Path folder = OperatorFolder(rotation);
  if (!exists(folder / "signing.key"))
    Fail("{} lacks the old operator's signing.key, which must sign the successor", folder.string());
  if (exists(folder / kSuccessorFile)) {
    Fail(
        "the task has a successor already, and agents that see two follow neither; only if no "
        "aggregator has served that one, remove {}",
        (folder / kSuccessorFile).string());
  }
  const protocol::TaskParameters before = protocol::LoadTask(folder / "task.json").parameters();
  if (before.needs_tokens != successor.needs_tokens ||
      (before.has_helper() && !successor.has_helper()))
    Fail(
        "agents do not follow to another admission, or to a scheme without their helper; leave out "
        "--switch-in, and give each owner the new files");
  if (rotation.switch_in_seconds < kLeastPeriodsToSwitch * before.period_seconds) {
    Fail("agents need {} periods to be sure of a successor, so --switch-in must be at least {}",
         kLeastPeriodsToSwitch, FormatPeriod(kLeastPeriodsToSwitch * before.period_seconds));
  }
}

void SignSuccessor(const Rotation& rotation, const Path& root, const PublicKeys& keys,
                   const Clock& clock) {
  const Path folder = OperatorFolder(rotation);
  for (const auto& [role, server] : keys.servers) {
    const Path pinned = absolute(folder / "../agent" / (role + ".crt")).lexically_normal();
    if (exists(pinned) && ReadFile(pinned) != server.certificate_pem)
      Fail(
          "agents trust another certificate of the {}; its party keeps that with `penrose keygen "
          "--succeeds`",
          role);
  }
  const protocol::Task before = protocol::LoadTask(folder / "task.json");
  const protocol::Succession succession{
      before.StartOf(before.OpenPeriod(clock.Now() + rotation.switch_in_seconds - 1) + 2),
      protocol::LoadTask(root / "operator/task.json"), ReadFile(root / "operator/directory.json")};
  const std::string text =
      succession.Sign(before, ReadSecretKey(folder / "signing.key", crypto::kSigningKeyBytes));
  for (const char* holder :
       {"operator", "servers", "issuer", "aggregator", "helper", "collector"}) {
    if (is_directory(root / holder)) WriteFile(root / holder / protocol::kSuccessionFile, text);
  }
}

void RememberSuccessor(const Rotation& rotation, const Path& root) {
  WriteFile(OperatorFolder(rotation) / kSuccessorFile,
            ReadFile(root / "operator" / protocol::kSuccessionFile));
}

void ServeWithPredecessor(const Path& folder, const Path& old_folder, const std::string& role,
                          const Clock& clock) {
  const std::string name = role + ".toml";
  std::string settings = WithOldSettings(ReadFile(folder / name), ReadFile(old_folder / name));
  // The relay has no task. A JSON string is one in TOML too.
  if (role != "relay")
    settings += fmt::format(kPredecessorSettings, Json(old_folder.string()).dump());
  WriteFile(folder / name, settings);
  if (role == "collector") {
    const Path readers = collector::Options::Load(old_folder).readers;
    if (exists(readers)) std::filesystem::copy(readers, folder / "readers");
  }
  // PostgreSQL has no database for the new task yet.
  const bool has_database =
      role != "aggregator" || !aggregator::Options::Load(folder).storage.database.is_url();
  if (role != "relay" && role != "helper" && has_database) Inherit(old_folder, folder, clock);
}

}  // namespace penrose::deployment
