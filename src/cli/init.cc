#include "base/json.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/task_options.h"
#include "dashboard/results_json.h"
#include "deployment/deployment.h"

namespace penrose::cli {
namespace {

constexpr std::string_view kNextSteps = R"(
Each role has its own folder in it. Give each to its party and delete your copy: whoever holds
both aggregator/ and collector/ can read single reports. To try it all on this machine:

  export PENROSE_DIR={}
  penrose aggregator &
  penrose relay &
  penrose collector &
  penrose catalog add NAME TRACE
  penrose submit TRACE...
  penrose export

Results appear when the period closes, within {}.
)";

std::string ShellWord(std::string_view text) {
  const auto is_plain = [](char c) {
    return IsLetter(c) || IsDigit(c) || Contains("_-./", std::string_view(&c, 1));
  };
  if (std::ranges::all_of(text, is_plain)) return std::string(text);
  std::string word = "'";
  for (const char c : Printable(text)) word += c == '\'' ? "'\\''" : std::string(1, c);
  return word + "'";
}

net::Address PublicAddress(std::string_view option, const std::string& text) {
  return ParseOption(option, [&] {
    net::Address address = net::Address::Parse(text);
    if (address.port == 0 || address.host == "0.0.0.0" || address.host == "::") {
      Fail("peers cannot connect to {}; give the address that they know the server by",
           address.ToString());
    }
    return address;
  });
}

struct Init {
  std::string dir;
  TaskOptions task;
  std::string period = "1d";
  std::string relay = deployment::Plan().relay.ToString();
  std::string aggregator = deployment::Plan().aggregator.ToString();
  std::string collector = deployment::Plan().collector.ToString();
  bool renew = false;
  bool json = false;

  void Declare(Command command) {
    command.Argument("DIR", dir, "A new or empty folder");
    task.Declare(command, "The size of the fleet, to check that the task suits it");
    command.Option("--period", "TIME", period, "How often each GPU reports: 30s, 5m, 1h, ...");
    command.Option("--relay", "HOST:PORT", relay, "Where agents reach the relay");
    command.Option("--aggregator", "HOST:PORT", aggregator,
                   "Where the relay and the collector reach the aggregator");
    command.Option("--collector", "HOST:PORT", collector, "Where browsers reach the collector");
    command.Flag("--renew", renew, "Only sign DIR's key directory for another year");
    command.JsonFlag(json);
    command.StandsAlone("--renew");
  }

  deployment::Plan ToPlan(Random& random) const {
    deployment::Plan plan{task.ToParameters(), PublicAddress("--relay", relay),
                          PublicAddress("--aggregator", aggregator),
                          PublicAddress("--collector", collector)};
    plan.task.fingerprint_seed = random.Draw64();
    plan.task.period_seconds = ParseSeconds(period).value_or(0);
    if (plan.task.period_seconds < 1 || plan.task.period_seconds > protocol::kMaxPeriodSeconds) {
      Fail<UsageError>("--period takes a time from 1s to 31d, such as 30s, 5m or 1h, not \"{}\"",
                       Excerpt(period));
    }
    if (task.gpus && *task.gpus < plan.task.min_cohort) {
      Warn(fmt::format(
          "a fleet of {} cannot fill a cohort of {}, so nothing will be released until it grows",
          Count(*task.gpus, "GPU"), plan.task.min_cohort));
    }
    return plan;
  }

  void Renew() const {
    const std::string expires = FormatUtc(deployment::RenewDirectory(dir, SystemClock()));
    Write(json ? ToText({{"expires", expires}})
               : fmt::format("The key directory now lasts until {}. Give every agent the new "
                             "directory.json.\n",
                             expires));
  }

  void Run() const {
    if (renew) {
      Renew();
      return;
    }
    SystemRandom random;
    const deployment::Plan plan = ToPlan(random);
    const protocol::Task created = deployment::Create(dir, plan, SystemClock(), random);
    if (json) {
      Write(ToText({{"dir", dir}, {"task", Json::parse(created.ToText())}}));
      return;
    }
    Print("Made task {} in {}: the {} layout of {} slots, one report per GPU every {}.\n{}\n",
          protocol::ShortId(created.id()), Printable(dir), created.layout().name(),
          created.layout().slots(), period, dashboard::DescribePrivacy(created));
    Print(kNextSteps, ShellWord(dir), period);
  }
};

}  // namespace

void AddInit(Command root) {
  root.Add<Init>("init", "Make a task, with keys and settings for each role");
}

}  // namespace penrose::cli
