#include "fleet/deployment/role_settings.h"

#include <fmt/format.h>

#include "common/crypto/certificate.h"
#include "common/net/server_options.h"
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

constexpr std::string_view kCollectorSettings = R"(aggregator_token = "aggregator.token"
poll_seconds = {}

task = "task.json"
private_key = "{}"
database = "collector.db"
# Holds the password of the results page. Any user name will do.
password = "password"
# result_days = 365  # By default results are kept for ever.
)";

std::string Heading(std::string_view role) {
  return fmt::format("# Settings of the Penrose {}. Paths start at this file's folder.\n", role);
}

// Writes a server's TLS identity, gives its peers the certificate, and returns its settings.
std::string SetUpServer(const Path& root, std::string_view role, const net::Address& address,
                        std::initializer_list<std::string_view> peers, Random& random) {
  std::vector<std::string> hosts = {"localhost", "127.0.0.1", "::1"};
  if (std::ranges::find(hosts, address.host) == hosts.end()) hosts.push_back(address.host);
  const crypto::TlsIdentity identity =
      crypto::NewTlsIdentity(fmt::format("Penrose {}", role), hosts);
  WriteSecretFile(root / role / "tls.key", identity.private_key_pem);
  WriteFile(root / role / "tls.crt", identity.certificate_pem);
  WriteSecretKey(root / role / "metrics.token", random.Draw(net::kMetricsTokenBytes));
  for (const std::string_view peer : peers)
    WriteFile(root / peer / fmt::format("{}.crt", role), identity.certificate_pem);
  const net::Address listen =
      address.IsLoopback() ? address : net::Address{"127.0.0.1", address.port};
  return Heading(role) + fmt::format(kServerSettings, listen.ToString(), address.port);
}

std::string AgentSettings(const Plan& plan, const std::string& to_servers) {
  std::string text = Heading("agent") + std::string(kAgentSettings);
  if (plan.task.needs_tokens) text += "enrolment_key = \"enrolment.key\"\n";
  text += fmt::format(kPeerSettings, "relay", plan.relay.Url()) + to_servers +
          std::string(kOwnerSettings);
  const std::vector<std::string> missing_settings =
      agent::PrivacyRequirements().SettingsToAccept(plan.task);
  // Other owners must accept a weaker task themselves, so the lines are commented out unless the
  // whole fleet is on this machine.
  const std::string mark = plan.relay.IsLoopback() ? "" : "# ";
  if (!missing_settings.empty())
    text += fmt::format(kWeakerTaskSettings,
                        mark + fmt::format("{}", fmt::join(missing_settings, "\n" + mark)));
  return text;
}

}  // namespace

void WriteSettings(const Path& root, const Plan& plan, const crypto::Digest& token_digest,
                   Random& random) {
  const std::string to_aggregator = fmt::format(kPeerSettings, "aggregator", plan.aggregator.Url());
  const int64_t poll_seconds = std::clamp<int64_t>(plan.task.period_seconds / 10, 1, 60);
  std::string to_issuer;
  if (plan.task.needs_tokens) {
    to_issuer = fmt::format(kPeerSettings, "issuer", plan.issuer.Url());
    WriteFile(root / "issuer/issuer.toml",
              SetUpServer(root, "issuer", plan.issuer, {"agent", "aggregator"}, random) +
                  std::string(kIssuerSettings));
  }
  WriteFile(root / "agent/agent.toml",
            AgentSettings(plan, to_issuer + "\n# Only for Tor." + to_aggregator));
  WriteFile(root / "relay/relay.toml",
            SetUpServer(root, "relay", plan.relay, {"agent"}, random) + to_aggregator);
  WriteFile(
      root / "aggregator/aggregator.toml",
      SetUpServer(root, "aggregator", plan.aggregator, {"agent", "relay", "collector"}, random) +
          to_issuer + fmt::format(kAggregatorSettings, ToHex(token_digest)));
  WriteFile(root / "collector/collector.toml",
            SetUpServer(root, "collector", plan.collector, {}, random) + to_aggregator +
                fmt::format(kCollectorSettings, poll_seconds, PrivateKeyFile(plan)));
}

}  // namespace penrose::deployment
