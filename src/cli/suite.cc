#include "cli/commands.h"
#include "cli/results_options.h"
#include "cli/traces.h"

namespace penrose::cli {
namespace {

struct Suite {
  std::vector<std::string> traces;
  ResultsOptions results;

  void Declare(Command command) {
    command.Arguments("TRACE", traces, true, kTracesHelp);
    results.Declare(command, "auto");
  }

  void Run() const {
    results.Print([this](const collector::Archive& archive, const dashboard::Query& query) {
      const std::vector<agent::Recording> recordings =
          ReadAndWarn(traces, archive.task.parameters());
      agent::RequireKernels(recordings);
      std::vector<dashboard::SuiteTrace> suite;
      for (const agent::Recording& recording : recordings)
        suite.push_back({recording.path.string(), recording.observation.profile});
      return AnswerSuite(archive, query, suite);
    });
  }
};

}  // namespace

void AddSuite(Command root) {
  root.Add<Suite>("suite",
                  "Weigh a benchmark suite's traces to fit the fleet, and say what it lacks");
}

}  // namespace penrose::cli
