#include "cli/commands.h"

int main(int argc, char** argv) {
  using namespace penrose::cli;
  return Command::Main(argc, argv, [](Command root) {
    for (const auto add : {AddDemo, AddInspect, AddIdentify, AddInit, AddPreview, AddSubmit, AddRun,
                           AddAgent, AddDoctor, AddIssuer, AddEnrolment, AddRelay, AddAggregator,
                           AddCollector, AddCatalog, AddExport, AddInherit}) {
      add(root);
    }
  });
}
