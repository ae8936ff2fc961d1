#include "fleet/deployment/role_settings.h"

#include <fmt/format.h>

#include "fleet/roles/agent/privacy_requirements.h"

namespace penrose::deployment {
namespace {

constexpr std::string_view kServerSettings = R"(
# Loopback unless you change it; 0.0.0.0:{1} serves other machines.
listen = "{0}"
tls_certificate = "tls.crt"
tls_key = "tls.key"
# The bearer token of /metrics, for this server's operator alone.
metrics_token = "metrics.token"
# max_connections = 10000
# max_pending = 1024  # Further requests are told to come back.
)";

constexpr std::string_view kPeerSettings = R"(
{0}_url = "{1}"
# The one certificate to trust there. Without this line, the system's authorities are trusted.
{0}_certificate = "{0}.crt"
)";

constexpr std::string_view kAgentSettings = R"(
task = "task.json"
directory = "directory.json"
)";

constexpr std::string_view kOwnerSettings = R"(
# The rest is the GPU owner's to choose. These are the defaults.
# state = "state"      # Unsent reports, and the log of sent ones.
# budget = 0.001       # What tracing may cost, as a share of a GPU's time.
# pm_sampling = false  # Needs root, and may lock the GPU's clocks.
# Each entry is "user:NAME", or a pattern that matches anywhere in a command line.
# allow = []           # If not empty, only these are traced.
# deny = []            # Neither traced nor counted.
# private = []         # Reported without a fingerprint.
# max_reports_per_job = 8  # By default there is no cap.

# To report through Tor instead of the relay:
# tor_proxy = "127.0.0.1:9050"

# The weakest task that this owner takes part in.
# max_daily_epsilon = 4
# max_daily_delta = 1e-6
# min_cohort = 20
# allow_open_admission = false
# allow_carrying = true  # A few reports a month may wait, encrypted, for more of their application.
# follow_successors = true  # To the operator's next task, if it meets this floor.
)";

constexpr std::string_view kWeakerTaskSettings =
    R"(# This task is weaker than that. These lines accept it:
{}
)";

constexpr std::string_view kIssuerSettings = R"(
task = "task.json"
directory = "directory.json"
signing_key = "issuer.key"
database = "issuer.db"
)";

constexpr std::string_view kAggregatorSettings = R"(
task = "task.json"
directory = "directory.json"
gateway_key = "gateway.key"
# Or "postgresql://USER@HOST/NAME", which any number of aggregators can share.
database = "aggregator.db"

# Releases go only to the holder of the token with this digest.
collector_token_sha256 = "{}"

# release_days = 30    # How long an encrypted release is kept.
# discovery_days = 90  # How long a discovered fingerprint is kept after its last release.
)";

constexpr std::string_view kHelperSettings = R"(
task = "task.json"
directory = "directory.json"
private_key = "helper.key"
# Or "postgresql://USER@HOST/NAME", which any number of helpers can share. Never the aggregator's.
database = "helper.db"

# It serves only the holder of the token with this digest.
aggregator_token_sha256 = "{}"
)";

constexpr std::string_view kCollectorSettings = R"(aggregator_token = "aggregator.token"
poll_seconds = {}

task = "task.json"
private_key = "{}"
database = "collector.db"
# Holds the password of the results page. Any user name will do.
password = "password"
# result_days = 365  # By default results are kept for ever.
)";

// Also writes the peer's certificate. Empty if the task has no such server.
std::string PeerSettings(const Path& folder, const std::string& peer, const PublicKeys& keys) {
  const auto server = keys.servers.find(peer);
  if (server == keys.servers.end()) return "";
  WriteFile(folder / (peer + ".crt"), server->second.certificate_pem);
  return fmt::format(kPeerSettings, peer, server->second.address.Url());
}

std::string AgentSettings(const Path& folder, const protocol::TaskParameters& task,
                          const PublicKeys& keys) {
  std::string text(kAgentSettings);
  if (task.needs_tokens) text += "enrolment_key = \"enrolment.key\"\n";
  text += PeerSettings(folder, "relay", keys) + PeerSettings(folder, "issuer", keys) +
          "\n# Only for Tor." + PeerSettings(folder, "aggregator", keys) +
          std::string(kOwnerSettings);
  const std::vector<std::string> missing_settings =
      agent::PrivacyRequirements().SettingsToAccept(task);
  // Other owners must accept a weaker task themselves, so the lines are commented out unless the
  // whole fleet is on this machine.
  const std::string mark = keys.servers.at("relay").address.IsLoopback() ? "" : "# ";
  if (!missing_settings.empty())
    text += fmt::format(kWeakerTaskSettings,
                        mark + fmt::format("{}", fmt::join(missing_settings, "\n" + mark)));
  return text;
}

std::string ServerSettings(const Path& folder, const std::string& role,
                           const protocol::TaskParameters& task, const PublicKeys& keys) {
  const net::Address& address = keys.servers.at(role).address;
  const net::Address listen =
      address.IsLoopback() ? address : net::Address{"127.0.0.1", address.port};
  std::string text = fmt::format(kServerSettings, listen.ToString(), address.port);
  if (role == "issuer" || role == "relay")
    text += "# max_requests_per_minute = 12000  # From one address; 0 for no limit.\n";
  if (role == "issuer") return text + std::string(kIssuerSettings);
  if (role == "aggregator") {
    text += PeerSettings(folder, "issuer", keys) + PeerSettings(folder, "helper", keys);
    if (task.has_helper()) text += "helper_token = \"helper.token\"\n";
    return text + fmt::format(kAggregatorSettings, ToHex(keys.collector_token_digest));
  }
  if (role == "helper") {
    return text + PeerSettings(folder, "issuer", keys) +
           fmt::format(kHelperSettings, ToHex(keys.aggregator_token_digest));
  }
  text += PeerSettings(folder, "aggregator", keys);
  if (role == "relay") return text;
  const int64_t poll_seconds = std::clamp<int64_t>(task.period_seconds / 10, 1, 60);
  return text + fmt::format(kCollectorSettings, poll_seconds, PrivateKeyFileName(*task.scheme));
}

}  // namespace

void WriteSettings(const Path& folder, const std::string& role,
                   const protocol::TaskParameters& task, const PublicKeys& keys) {
  WriteFile(
      folder / (role + ".toml"),
      fmt::format("# Settings of the Penrose {}. Paths start at this file's folder.\n{}", role,
                  role == "agent" ? AgentSettings(folder, task, keys)
                                  : ServerSettings(folder, role, task, keys)));
}

}  // namespace penrose::deployment
