#include "fleet/roles/agent/options.h"

#include <cmath>

#include "capture/live/session.h"
#include "fleet/protocol/routes.h"

namespace penrose::agent {
namespace {

constexpr double kReadingsPerPeriod = 20;
constexpr double kShortestReadingSeconds = 0.2;
constexpr double kUsualReadingSeconds = 15;
// The exporter's own default.
constexpr double kUsualDcgmSeconds = 30;

int64_t ToNanoseconds(double seconds) {
  return seconds < 1e9 ? std::llround(seconds * kSecondNs) : INT64_MAX;
}

std::optional<net::Address> OptionalAddress(const Settings& settings, const std::string& key) {
  if (!settings.Has(key)) return std::nullopt;
  const std::string text = settings.Text(key);
  return About(settings.file().string() + ": " + key, [&] { return net::Address::Parse(text); });
}

std::string ExporterUrlOf(const Settings& settings) {
  if (!settings.Has("dcgm_exporter_url")) return "";
  std::string url = settings.Text("dcgm_exporter_url");
  if (!url.starts_with("http://") && !url.starts_with("https://"))
    Fail("{}: dcgm_exporter_url must start with http:// or https://", settings.file().string());
  if (url.ends_with('/')) url.pop_back();
  const bool has_path = std::ranges::count(url, '/') > 2;
  return has_path ? url : url + "/metrics";
}

net::Peer RouteOf(const Settings& settings) {
  if (!settings.Has("tor_proxy")) return net::Peer::From(settings, "relay");
  net::Peer aggregator = net::Peer::From(settings, "aggregator");
  aggregator.tor_proxy = OptionalAddress(settings, "tor_proxy");
  return aggregator;
}

TracingSettings TracingOf(const Settings& settings) {
  const std::optional<double> detach = settings.OptionalNumber("detach_seconds", 0, HUGE_VAL);
  return {.overhead = settings.OptionalNumber("budget", 0, 1).value_or(live::Budget().overhead),
          .residue = settings.OptionalNumber("residue", 0, 1),
          .window_cost = settings.OptionalNumber("window_cost", 0.001, 100),
          .detached_residue = settings.OptionalNumber("detached_residue", 0, 1),
          .attach_seconds = settings.OptionalNumber("attach_seconds", 0, 3600),
          .detach_ns = detach ? std::optional(ToNanoseconds(*detach)) : std::nullopt};
}

}  // namespace

SecretBytes Options::ReadEnrolmentKey() const {
  return About("the enrolment key, which the fleet's operator gives out",
               [&] { return ReadSecretKey(enrolment_key, protocol::kEnrolmentKeyBytes); });
}

Options Options::Load(const Path& location) {
  const Settings settings = Settings::Load(location, "agent",
                                           {"task",
                                            "directory",
                                            "relay_url",
                                            "relay_certificate",
                                            "state",
                                            "socket",
                                            "budget",
                                            "residue",
                                            "window_cost",
                                            "detached_residue",
                                            "attach_seconds",
                                            "owner_view",
                                            "metrics_listen",
                                            "dcgm_exporter_url",
                                            "dcgm_exporter_seconds",
                                            "detach_seconds",
                                            "reading_seconds",
                                            "pm_sampling",
                                            "allow",
                                            "deny",
                                            "private",
                                            "issuer_url",
                                            "issuer_certificate",
                                            "enrolment_key",
                                            "tor_proxy",
                                            "aggregator_url",
                                            "aggregator_certificate",
                                            "max_daily_epsilon",
                                            "max_daily_delta",
                                            "min_cohort",
                                            "allow_open_admission",
                                            "allow_carrying",
                                            "follow_successors",
                                            "max_reports_per_job"});
  protocol::Task task = protocol::LoadTask(settings.File("task"));
  protocol::Directory directory = protocol::LoadDirectory(task, settings.File("directory"));
  Options options{std::move(task), std::move(directory), RouteOf(settings)};
  options.requirements = PrivacyRequirements::From(settings);
  options.follows_successors = settings.OptionalSwitch("follow_successors").value_or(true);
  if (options.task.parameters().needs_tokens) {
    options.issuer = net::Peer::From(settings, "issuer");
    options.enrolment_key = settings.File("enrolment_key");
  }

  options.state_folder =
      settings.OptionalFile("state").value_or(settings.file().parent_path() / "state");
  options.socket = settings.OptionalFile("socket").value_or(live::AgentSocket());
  options.tracing = TracingOf(settings);
  options.policy = About(settings.file().string(), [&] {
    return Policy(settings.List("allow"), settings.List("deny"), settings.List("private"));
  });
  const auto period = static_cast<double>(options.task.parameters().period_seconds);
  options.reading_interval_ns =
      ToNanoseconds(settings.OptionalNumber("reading_seconds", kShortestReadingSeconds, 3600)
                        .value_or(std::clamp(period / kReadingsPerPeriod, kShortestReadingSeconds,
                                             kUsualReadingSeconds)));
  options.owner_view = settings.OptionalSwitch("owner_view").value_or(false);
  options.metrics_listen = OptionalAddress(settings, "metrics_listen");
  options.dcgm_exporter_url = ExporterUrlOf(settings);
  options.dcgm_interval_ns = ToNanoseconds(
      settings.OptionalNumber("dcgm_exporter_seconds", 0.001, 3600).value_or(kUsualDcgmSeconds));
  options.pm_sampling = settings.OptionalSwitch("pm_sampling").value_or(false);
  options.max_reports_per_job =
      settings.OptionalInteger("max_reports_per_job", 1, INT64_MAX).value_or(INT64_MAX);
  return options;
}

}  // namespace penrose::agent
