#include "cli/commands.h"
#include "cli/results_options.h"

namespace penrose::cli {
namespace {

struct Changes {
  ResultsOptions results;

  void Declare(Command command) {
    command.Option("--by", "time|gpu|driver", results.fields["by"],
                   "Compare two spans (the default), GPU models or drivers");
    command.Option("--before", "FROM..TO", results.fields["before"],
                   "The earlier span; by default the first half of the periods");
    command.Option("--after", "FROM..TO", results.fields["after"], "The later span, likewise");
    results.Declare(command, "auto");
  }

  void Run() const { results.Print(dashboard::AnswerChanges); }
};

}  // namespace

void AddChanges(Command root) {
  root.Add<Changes>("changes", "Find the applications that got slower or changed their mix");
}

}  // namespace penrose::cli
