#pragma once

#include "cli/command.h"

// Each is defined in the file of its name.
namespace penrose::cli {

void AddAgent(Command root);
void AddAggregator(Command root);
void AddBackup(Command root);
void AddCatalog(Command root);
void AddChanges(Command root);
void AddCollector(Command root);
void AddComplete(Command root);
void AddConvert(Command root);
void AddDemo(Command root);
void AddDoctor(Command root);
void AddEnrolment(Command root);
void AddExport(Command root);
void AddHelper(Command root);
void AddIdentify(Command root);
void AddInherit(Command root);
void AddInit(Command root);
void AddInspect(Command root);
void AddIssuer(Command root);
void AddJoin(Command root);
void AddKeygen(Command root);
void AddManual(Command root);
void AddPreview(Command root);
void AddReader(Command root);
void AddRelay(Command root);
void AddRun(Command root);
void AddSimulate(Command root);
void AddSubmit(Command root);
void AddSuite(Command root);
void AddTee(Command root);
void AddWhatIf(Command root);

}  // namespace penrose::cli
