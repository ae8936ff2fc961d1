#include "cli/commands.h"
#include "cli/output.h"
#include "cli/task_options.h"
#include "common/base/json.h"
#include "common/base/text.h"
#include "fleet/deployment/deployment.h"

namespace penrose::cli {
namespace {

constexpr std::string_view kAfterKeygen = R"(Made the keys of the {} at {}.
Send the fleet's operator {}, and nothing else from its folder.
When the operator has made the task, run `penrose join SERVERS --dir {}{}`.
)";

struct Keygen {
  std::string role;
  std::string dir;
  std::optional<std::string> address;
  std::optional<std::string> succeeds;
  bool json = false;

  void Declare(Command command) {
    command.Argument("ROLE", role, "The server that you will run");
    command.ShowChoices("ROLE", "issuer|relay|aggregator|helper|collector");
    command.Argument("DIR", dir, "A new or empty folder");
    command.Option("--address", "HOST:PORT", address,
                   "Where its peers will reach it (default: loopback)");
    command.Option("--succeeds", "OLD", succeeds,
                   "In a rotation: your old folder, whose address and certificate are kept");
    command.JsonFlag(json);
  }

  void Run() const {
    net::Address reached = ParseOption("ROLE", [&] { return deployment::DefaultAddress(role); });
    const auto before =
        succeeds ? std::optional(deployment::OldRoleFolder(*succeeds, role)) : std::nullopt;
    if (address) {
      reached = ParseOption("--address", [&] { return deployment::ParsePublicAddress(*address); });
    } else if (before) {
      const std::optional<net::Address> published = deployment::PublishedAddress(*before, role);
      if (!published)
        Fail<UsageError>("{} has no public file, so give its --address", before->string());
      reached = *published;
    }
    RefuseStandardOutput({"DIR", dir}, "a folder");
    SystemRandom random;
    const std::string file = deployment::MakeKeys(dir, role, reached, random, before);
    if (json) {
      Write(ToText({{"role", role}, {"address", reached.ToString()}, {"public_file", file}}));
      return;
    }
    Print(kAfterKeygen, role, reached.ToString(), Printable(file), ShellWord(Printable(dir)),
          succeeds ? " --succeeds " + ShellWord(Printable(*succeeds)) : "");
  }
};

}  // namespace

void AddKeygen(Command root) {
  root.Add<Keygen>("keygen", "Make one server's secrets, and a public file for `init --keys`");
}

}  // namespace penrose::cli
