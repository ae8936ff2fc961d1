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
When the operator has made the task, run `penrose join SERVERS --dir {}`.
)";

struct Keygen {
  std::string role;
  std::string dir;
  std::optional<std::string> address;
  bool json = false;

  void Declare(Command command) {
    command.Argument("ROLE", role, "The server that you will run");
    command.ShowChoices("ROLE", "issuer|relay|aggregator|helper|collector");
    command.Argument("DIR", dir, "A new or empty folder");
    command.Option("--address", "HOST:PORT", address,
                   "Where its peers will reach it (default: loopback)");
    command.JsonFlag(json);
  }

  void Run() const {
    net::Address reached = ParseOption("ROLE", [&] { return deployment::DefaultAddress(role); });
    if (address)
      reached = ParseOption("--address", [&] { return deployment::ParsePublicAddress(*address); });
    RefuseStandardOutput({"DIR", dir}, "a folder");
    SystemRandom random;
    const std::string file = deployment::MakeKeys(dir, role, reached, random);
    if (json) {
      Write(ToText({{"role", role}, {"address", reached.ToString()}, {"public_file", file}}));
      return;
    }
    Print(kAfterKeygen, role, reached.ToString(), Printable(file), ShellWord(Printable(dir)));
  }
};

}  // namespace

void AddKeygen(Command root) {
  root.Add<Keygen>("keygen", "Make one server's secrets, and a public file for `init --keys`");
}

}  // namespace penrose::cli
