#include "cli/commands.h"
#include "cli/results_options.h"

namespace penrose::cli {
namespace {

struct WhatIf {
  ResultsOptions results;

  void Declare(Command command) {
    dashboard::Query::Fields& fields = results.fields;
    command.Option("--class", "NAME", fields["class"], "Make this class of kernels faster");
    command.Option("--family", "NAME", fields["family"], "Make this family of kernels faster");
    command.Option("--factor", "N", fields["factor"],
                   "How many times as fast, from 1 to 1000 (default 2)");
    command.Option("--bandwidth", "N", fields["bandwidth"],
                   "Instead: N times the memory bandwidth");
    command.Option("--tensor", "N", fields["tensor"], "Tensor cores N times as fast");
    command.Option("--launch", "N", fields["launch"], "Launches N times as quick");
    command.Option("--link", "N", fields["link"],
                   "Links between GPUs, and to the host, N times as fast");
    results.Declare(command, "auto");
  }

  void Run() const { results.Print(dashboard::AnswerWhatIf); }
};

}  // namespace

void AddWhatIf(Command root) {
  root.Add<WhatIf>("whatif", "Model what the fleet would gain from faster kernels or hardware");
}

}  // namespace penrose::cli
