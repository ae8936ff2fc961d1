#include "cli/commands.h"
#include "cli/output.h"
#include "common/base/json.h"
#include "common/base/text.h"
#include "fleet/dashboard/results_text.h"
#include "fleet/deployment/deployment.h"

namespace penrose::cli {
namespace {

constexpr std::string_view kAfterJoining = R"(The {} has joined.
{}

Task:    {}
Servers: {}

Compare both with the other parties, and not through the operator. Publish the first for the owners.
Then check `listen` in {}, and start the server.
)";

struct Join {
  std::string published;
  std::string dir = ".";
  std::optional<std::string> succeeds;
  bool json = false;

  void Declare(Command command) {
    command.Argument("SERVERS", published, "The folder servers/ that `penrose init --keys` made");
    command.DirOption(dir, "Your own folder, from `penrose keygen`");
    command.Option("--succeeds", "OLD", succeeds,
                   "In a rotation: your folder under the old task, which is then served too");
    command.JsonFlag(json);
  }

  void Run() const {
    const auto [role, task, servers_digest] =
        deployment::Join(dir, published, succeeds, SystemClock());
    if (json) {
      Write(ToText({{"role", role},
                    {"task", Json::parse(task.ToText())},
                    {"servers_sha256", ToHex(servers_digest)}}));
      return;
    }
    Print(kAfterJoining, role, dashboard::DescribePrivacy(task), ToHex(task.id()),
          ToHex(servers_digest), Printable((Path(dir) / (role + ".toml")).string()));
  }
};

}  // namespace

void AddJoin(Command root) {
  root.Add<Join>("join", "Check that a task holds your server's keys, and write its settings");
}

}  // namespace penrose::cli
