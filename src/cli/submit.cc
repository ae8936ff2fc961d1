#include "cli/commands.h"
#include "cli/output.h"
#include "cli/traces.h"
#include "common/base/json.h"
#include "common/base/text.h"
#include "fleet/roles/agent/following.h"
#include "fleet/roles/agent/state_folder.h"

namespace penrose::cli {
namespace {

struct Submit {
  std::vector<std::string> traces;
  std::string dir = ".";
  bool is_private = false;
  bool json = false;

  void Declare(Command command) {
    command.Arguments("TRACE", traces, true,
                      std::string(kTracesHelp) + "; each stands for one GPU");
    command.DirOption(dir, "The agent's folder, or the one that `penrose init` made");
    command.Flag("--private", is_private, kPrivateHelp);
    command.JsonFlag(json);
  }

  void Run() const {
    const SystemClock clock;
    const agent::Options options = ForOpenPeriod(agent::Options::Load(dir), clock.Now());
    if (agent::StateFolder::IsPausedAt(options.state_folder))
      Fail("reporting is paused; `penrose agent resume` ends that");
    // All are read first, so that a bad file stops the command before anything is sent.
    std::vector<agent::Recording> recordings = ReadAndWarn(traces, options.task.parameters());
    agent::RequireKernels(recordings);

    SystemRandom random;
    agent::Reporter reporter(options, clock, random);
    Json accepted = Json::array();
    for (agent::Recording& recording : recordings) {
      if (is_private) recording.observation.fingerprint = {};
      const std::string file = recording.path;
      const std::string subject = accepted.empty()
                                      ? file
                                      : fmt::format("{} (after {} went through)", file,
                                                    Count(std::ssize(accepted), "report"));
      const protocol::Period period =
          About(subject, [&] { return reporter.Submit(recording.observation); });
      const std::string closes = FormatUtc(options.task.CloseOf(period));
      accepted.push_back({{"file", file}, {"period", period}, {"closes", closes}});
      if (!json)
        Print("{}: accepted for period {}, which closes at {}\n", Printable(file), period, closes);
    }
    if (json) Write(ToText({{"task", ToHex(options.task.id())}, {"reports", accepted}}));
  }
};

}  // namespace

void AddSubmit(Command root) {
  root.Add<Submit>("submit", "Send an encrypted report of each trace through the relay");
}

}  // namespace penrose::cli
