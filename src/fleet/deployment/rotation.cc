#include "fleet/deployment/rotation.h"

#include <regex>
#include <set>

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
# This server also serves the task of that folder. Remove the line once the collector says that it
# is finished: at the collector first, then the aggregator, any helper and the issuer.
{}
)";

Path OperatorFolder(const Rotation& rotation) {
  const Path& folder = rotation.old_folder;
  return exists(folder / "operator") ? folder / "operator" : folder;
}

// Replaces the line of that key, or adds one.
void Set(std::string& settings, const std::string& key, const std::string& line) {
  const size_t at = settings.find(fmt::format("\n{} = ", key));
  if (at == kNowhere) {
    settings += line + "\n";
  } else {
    settings.replace(at + 1, settings.find('\n', at + 1) - at - 1, line);
  }
}

// A JSON string is one in TOML too.
std::string LineOf(const std::string& key, const Path& file) {
  return fmt::format("{} = {}", key, Json(file.string()).dump());
}

// Keeps those that belong to the server rather than to its task. PostgreSQL's URL is kept too, so
// that the server stops at the old task's database and does not fall back on SQLite.
std::string WithOldSettings(std::string settings, const Path& old_file) {
  static const std::regex values(
      R"(^[ \t]*(listen|max_\w+|\w+_(?:url|days|seconds)|note|synthetic|database(?=[ \t]*=[ \t]*.postgres))[ \t]*=.*)",
      std::regex::multiline);
  static const std::regex files(
      R"re(^[ \t]*(\w+_certificate|tls_key|metrics_token|password)[ \t]*=[ \t]*["']([^"']*))re",
      std::regex::multiline);
  const std::string old = ReadFile(old_file);
  const std::sregex_iterator end;
  // Without its line, a peer's certificate is checked against the system's authorities.
  std::set<std::string> unpinned;
  for (std::sregex_iterator line(old.begin(), old.end(), values); line != end; ++line) {
    const std::string key = line->str(1);
    Set(settings, key, line->str());
    if (key.ends_with("_url")) unpinned.insert(key.substr(0, key.rfind('_')) + "_certificate");
  }
  for (std::sregex_iterator line(old.begin(), old.end(), files); line != end; ++line) {
    const std::string key = line->str(1);
    unpinned.erase(key);
    // The new folder has its own copy of a file with the usual name.
    if (settings.find(LineOf(key, line->str(2))) == kNowhere)
      Set(settings, key, LineOf(key, old_file.parent_path() / line->str(2)));
  }
  for (const std::string& key : unpinned) Set(settings, key, "");
  return settings;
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
    if (exists(folder / fmt::format("{}.toml", role))) return canonical(folder);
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
  for (const char* holder : {"operator", "servers"}) {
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
  std::string settings = WithOldSettings(ReadFile(folder / name), old_folder / name);
  // One folder for both, so that no revocation is missed.
  if (role == "collector")
    Set(settings, "readers", LineOf("readers", collector::Options::Load(old_folder).readers));
  // The relay has no task.
  if (role != "relay")
    settings += fmt::format(kPredecessorSettings, LineOf("predecessor", old_folder));
  WriteFile(folder / name, settings);
  // PostgreSQL has no database for the new task yet.
  const bool has_database =
      role != "aggregator" || !aggregator::Options::Load(folder).storage.database.is_url();
  if (role != "relay" && role != "helper" && has_database) Inherit(old_folder, folder, clock);
}

}  // namespace penrose::deployment
