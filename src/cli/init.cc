#include <fmt/format.h>

#include "capture/live/budget.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/task_options.h"
#include "common/base/json.h"
#include "common/base/text.h"
#include "fleet/dashboard/results_text.h"
#include "fleet/deployment/deployment.h"
#include "fleet/deployment/inheritance.h"
#include "fleet/privacy/forecast.h"
#include "fleet/privacy/sizing.h"
#include "fleet/protocol/succession.h"

namespace penrose::cli {
namespace {

constexpr std::string_view kPaillierNote = R"(
The scheme is Paillier: one aggregator, exact sums and the least noise. But any enrolled owner can
spoil or alter a sum unnoticed, and the aggregator and the collector together can read single reports.
If your owners are strangers, and a second party will run a helper, choose --scheme prio3.
)";

constexpr std::string_view kPrio3Note = R"(
The scheme is Prio3: a false report is rejected, and only the aggregator and the helper together can read
single reports. So those two must be independent parties. Reports are rounded, and any noise is 1.4 times
as large. If you trust your owners, or have no second party, choose --scheme paillier.
)";

constexpr std::string_view kSeenKeysNote = R"(
This command has seen every party's secrets, and whoever holds both aggregator/ and {}/ can
read single reports. Parties that do not trust you make their own, with `penrose keygen`.
)";

constexpr std::string_view kNextSteps = R"(
Each role has its own folder in it. To try it all on this machine:

  export PENROSE_DIR={}{}{}
  penrose aggregator &
  penrose relay &
  penrose collector &
  penrose catalog add NAME TRACE
  penrose submit TRACE...
  penrose export

Results appear when the period closes, within {}.
)";

constexpr std::string_view kFirstEnrolmentNote = R"(
agent/enrolment.key admits {}, under the name "{}". Whoever holds it can pose as all of
them, so give each other owner a key of its own from `penrose enrolment add`.
)";

constexpr std::string_view kSuccessorSteps = R"(
Give each folder to its party, who runs `penrose inherit OLD --dir NEW` to take over enrolments,
catalog and results. Agents keep their settings and enrolment key, and need the new task.json,
directory.json and certificates. With --switch-in, they would follow by themselves.
)";

constexpr std::string_view kRotationSteps = R"(
Agents switch to it at {}. Well before that:
{}- Restart the issuer, any helper, the aggregator and the collector from their new folders, in that
  order. Each then serves both tasks. The relay and the owners need do nothing.
)";

constexpr std::string_view kJoinForRotation =
    "- Give servers/ to each party, who runs `penrose join servers --dir NEW --succeeds OLD`.\n";

constexpr std::string_view kCheckForRotation =
    "- Check that the servers run from the folders in {}. Had they been copied elsewhere, this\n"
    "  would serve stale enrolments and results; docs/operator/rotation.md has the steps for "
    "that.\n";

constexpr std::string_view kAssembledSteps = R"(
This saw no secret but your own, in operator/. Keep that folder offline.
Give servers/ to each server's party, who runs `penrose join servers --dir OWN`.
Give agent/ to each owner.
)";

constexpr std::string_view kAssembledSuccessorNote =
    R"(Owners keep their settings and enrolment key. After joining, the issuer's, the aggregator's and the
collector's party each run `penrose inherit OLD --dir OWN`.
)";

struct AddressOption {
  std::string role;
  const char* help;
  std::optional<std::string> text;
};

struct Init {
  std::string dir;
  TaskOptions task;
  std::string period;
  std::string succeeds;
  std::string switch_in;
  std::vector<std::string> keys;
  std::vector<AddressOption> addresses = {
      {"issuer", "Where agents, the aggregator and the helper reach the issuer"},
      {"relay", "Where agents reach the relay"},
      {"aggregator", "Where the relay and the collector reach the aggregator"},
      {"helper", "Where the aggregator reaches the helper"},
      {"collector", "Where browsers reach the collector"}};
  // For the forecast.
  std::optional<int64_t> applications;
  std::optional<int64_t> models;
  std::string load = fmt::format("{}", privacy::FleetModel().load);
  std::string zipf = fmt::format("{}", privacy::FleetModel().zipf);
  std::string budget = fmt::format("{}", live::Budget().overhead);
  std::string residue = fmt::format("{}", live::Budget().residue);
  bool upgrade = false;
  bool renew = false;
  bool json = false;

  void Declare(Command command) {
    command.Argument("DIR", dir, "A new or empty folder");
    task.Declare(command, "The size of the fleet, for the forecast and the first quota");
    command.Option("--keys", "FILE", keys,
                   "A server's public file, from `penrose keygen`; give one for each server");
    command.Option("--period", "TIME", period,
                   "How often each GPU reports: 30s, 5m, 1h, ... (default 1d)");
    command.Option(
        "--succeeds", "OLD", succeeds,
        "A task, or its folder, to replace with new keys; its parameters are the defaults");
    command.Option("--switch-in", "TIME", switch_in,
                   "With --succeeds: sign the successor, so that agents follow after this time");
    command.Flag("--upgrade", upgrade, "With --succeeds: take the standard layout, not OLD's");
    command.Option("--apps", applications, 1, 40'000,
                   "For the forecast: the number of applications (default: one for 50 GPUs)");
    command.Option("--models", models, 1, 100,
                   "For the forecast: the number of GPU models (default 3)");
    command.Option("--zipf", "F", zipf, "For the forecast: 0 if they are equally popular");
    command.Option("--load", "F", load, "For the forecast: the share of time with a job");
    command.Option("--budget", "F", budget, "For the forecast: the agents' budget for tracing");
    command.Option("--residue", "F", residue, "For the forecast: the agents' residue");
    for (auto& [role, help, text] : addresses) {
      command.Option(
          "--" + role, "HOST:PORT", text,
          fmt::format("{} (default {})", help, deployment::DefaultAddress(role).ToString()));
    }
    command.Flag("--renew", renew, "Only sign DIR's key directory for another year");
    command.JsonFlag(json);
    command.StandsAlone("--renew");
  }

  protocol::TaskParameters ToParameters(Random& random) const {
    protocol::TaskParameters base = UsualParameters();
    base.fingerprint_seed = random.Draw64();
    if (!succeeds.empty()) base = deployment::LoadTaskAt(succeeds).parameters();
    if (upgrade && (succeeds.empty() || !task.layout.empty()))
      Fail<UsageError>("--upgrade needs --succeeds, and takes no --layout");
    if (upgrade) base.layout = &profile::Layout::Standard();
    protocol::TaskParameters parameters = task.ApplyTo(base);
    if (!period.empty()) parameters.period_seconds = TimeWithin("--period", period, 1);
    if (!task.gpus || !succeeds.empty()) return parameters;
    if (!period.empty() || !task.epsilon.empty() || !task.delta.empty()) return parameters;
    return privacy::WithShortestPeriod(parameters, *task.gpus);
  }

  deployment::Plan ToPlan(Random& random) const {
    deployment::Plan plan{ToParameters(random)};
    if (!switch_in.empty() && succeeds.empty()) Fail<UsageError>("--switch-in needs --succeeds");
    if (!switch_in.empty()) plan.rotation = {succeeds, SwitchInSeconds()};
    for (const auto& [role, help, text] : addresses) {
      if (!text) continue;
      if (!keys.empty())
        Fail<UsageError>("with --keys, each server's address is the one in its public file");
      if (role == "helper" && !plan.task.has_helper())
        Fail<UsageError>("--helper goes with --scheme prio3");
      plan.addresses[role] = ParseOption(
          "--" + role, [&given = *text] { return deployment::ParsePublicAddress(given); });
    }
    if (!succeeds.empty() && keys.empty()) KeepAddresses(plan);
    plan.first_quota = succeeds.empty() ? task.gpus.value_or(plan.first_quota) : 0;
    const int64_t needed = privacy::Calibrate(plan.task).threshold();
    if (task.gpus && *task.gpus < needed) {
      Warn(
          fmt::format("a fleet of {} cannot fill a cohort of {}, so little or nothing will be "
                      "released until it grows; "
                      "if all of it is yours, see --single-organisation",
                      Count(*task.gpus, "GPU"), needed));
    }
    return plan;
  }

  int64_t SwitchInSeconds() const {
    // Well within the year that the successor's key directory lasts.
    constexpr int64_t kMostDays = 180;
    const int64_t seconds = ParseSeconds(switch_in).value_or(0);
    if (seconds < 1 || seconds > kMostDays * protocol::kDaySeconds)
      Fail<UsageError>("--switch-in takes a time of up to {}d, such as 7d, not \"{}\"", kMostDays,
                       Excerpt(switch_in));
    return seconds;
  }

  void KeepAddresses(deployment::Plan& plan) const {
    plan.addresses.merge(deployment::AddressesAt(succeeds));
    std::vector<std::string> unknown;
    for (const AddressOption& option : addresses) {
      if (deployment::HasServer(plan.task, option.role) && !plan.addresses.contains(option.role))
        unknown.push_back("--" + option.role);
    }
    if (!unknown.empty()) {
      Warn(fmt::format("{} does not tell every server's address; without {}, the rest is loopback",
                       succeeds, fmt::join(unknown, ", ")));
    }
  }

  privacy::FleetModel ToFleetModel(const protocol::TaskParameters& parameters) const {
    const live::Budget tracing{.overhead = NumberWithin("--budget", budget, 1e-9, 1),
                               .residue = NumberWithin("--residue", residue, 0, 1)};
    const int64_t gpus = task.gpus.value_or(privacy::FleetModel().gpus);
    return {.gpus = gpus,
            .load = NumberWithin("--load", load, 1e-6, 1),
            .traced_share = live::PlanSampling(tracing, parameters.period_seconds).share,
            .applications = applications.value_or(std::clamp<int64_t>(gpus / 50, 20, 2000)),
            .zipf = NumberWithin("--zipf", zipf, 0, 10),
            .gpu_models = models.value_or(privacy::FleetModel().gpu_models)};
  }

  protocol::Task MakeTask(const deployment::Plan& plan, Random& random) const {
    const SystemClock clock;
    if (keys.empty()) return deployment::Create(dir, plan, clock, random);
    if (succeeds.empty()) return deployment::Assemble(dir, plan, keys, nullptr, clock, random);
    const protocol::Task predecessor = deployment::LoadTaskAt(succeeds);
    return deployment::Assemble(dir, plan, keys, &predecessor, clock, random);
  }

  std::string SwitchTime() const {
    const std::string text = ReadFile(Path(dir) / "operator" / protocol::kSuccessionFile);
    return FormatUtc(protocol::Succession::Verify(deployment::LoadTaskAt(succeeds), text).starts);
  }

  void Renew() const {
    const std::string expires = FormatUtc(deployment::RenewDirectory(dir, SystemClock()));
    Write(json ? ToText({{"expires", expires}})
               : fmt::format("The key directory now lasts until {}. Give the new directory.json to "
                             "the aggregator, from which agents fetch it, and to the issuer.\n",
                             expires));
  }

  void Run() const {
    if (renew) {
      Renew();
      return;
    }
    RefuseStandardOutput({"DIR", dir}, "a folder");
    SystemRandom random;
    const deployment::Plan plan = ToPlan(random);
    const std::optional<privacy::Forecast> forecast =
        privacy::ForecastOf(plan.task, ToFleetModel(plan.task));
    const protocol::Task created = MakeTask(plan, random);
    if (plan.rotation && deployment::LoadTaskAt(succeeds).parameters() != plan.task) {
      Warn(
          "the parameters change, so the collector will show only the new task's results; read "
          "the old task's with `penrose export --dir` and its folder");
    }
    if (json) {
      Json result = {{"dir", dir},
                     {"task", Json::parse(created.ToText())},
                     {"noise", forecast ? ForecastToJson(*forecast) : Json()}};
      if (plan.rotation) result["switches_at"] = SwitchTime();
      Write(ToText(result));
      return;
    }
    const std::string length = FormatPeriod(plan.task.period_seconds);
    Print("Made task {} in {}: the {} layout of {} slots, one report per GPU every {}.\n{}\n{}",
          protocol::ShortId(created.id()), Printable(dir), created.layout().name(),
          created.layout().slots(), length, dashboard::DescribePrivacy(created),
          forecast ? "\n" + ForecastToText(*forecast) : "");
    const bool has_helper = plan.task.has_helper();
    Write(has_helper ? kPrio3Note : kPaillierNote);
    if (plan.rotation) {
      Print(kRotationSteps, SwitchTime(),
            keys.empty() ? fmt::format(kCheckForRotation, Printable(succeeds))
                         : std::string(kJoinForRotation));
      return;
    }
    if (!keys.empty()) {
      Write(kAssembledSteps);
      if (!succeeds.empty()) {
        Write(kAssembledSuccessorNote);
      } else if (plan.task.needs_tokens) {
        Write("Each also needs a key of its own, from the issuer's `penrose enrolment add`.\n");
      }
      return;
    }
    Print(kSeenKeysNote, has_helper ? "helper" : "collector");
    if (!succeeds.empty()) {
      Write(kSuccessorSteps);
      return;
    }
    if (plan.task.needs_tokens)
      Print(kFirstEnrolmentNote, Count(plan.first_quota, "GPU"), deployment::kFirstEnrolment);
    Print(kNextSteps, ShellWord(Printable(absolute(Path(dir)).string())),
          plan.task.needs_tokens ? "\n  penrose issuer &" : "",
          has_helper ? "\n  penrose helper &" : "", length);
  }
};

}  // namespace

void AddInit(Command root) {
  root.Add<Init>("init", "Make a task, with keys and settings for each role");
}

}  // namespace penrose::cli
