#include "cli/analysis_setup.h"
#include "cli/commands.h"

int main(int argc, char** argv) {
  using namespace penrose::cli;
  return Command::Main(argc, argv, [](Command root) {
    AddDemo(root);
    AddAnalyze(root, nullptr);
    AddDiff(root, nullptr);
    AddConvert(root);
    for (const auto add :
         {AddTee,     AddInspect,   AddIdentify, AddSimulate,   AddKeygen,  AddInit,
          AddJoin,    AddPreview,   AddSubmit,   AddRun,        AddAgent,   AddDoctor,
          AddIssuer,  AddEnrolment, AddRelay,    AddAggregator, AddHelper,  AddCollector,
          AddReader,  AddCatalog,   AddExport,   AddWhatIf,     AddChanges, AddSuite,
          AddInherit, AddBackup,    AddManual,   AddComplete}) {
      add(root);
    }
  });
}
