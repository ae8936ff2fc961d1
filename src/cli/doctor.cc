#include "fleet/roles/agent/doctor.h"

#include <cstdlib>

#include "cli/commands.h"
#include "cli/output.h"

namespace penrose::cli {
namespace {

struct Doctor {
  std::string dir;
  bool pm_sampling = false;
  bool start_cuda = false;
  bool json = false;

  void Declare(Command command) {
    command.DirOption(dir, "The agent's folder, to check its settings and its relay too");
    command.Flag("--pm-sampling", pm_sampling, "Also sample each GPU's performance monitors once");
    command.Flag("--start-cuda", start_cuda, "Only start CUDA and exit, as the test program does");
    command.JsonFlag(json);
  }

  void Run() const {
    if (start_cuda) std::exit(agent::StartCuda());
    const agent::Diagnosis diagnosis =
        agent::Diagnose(dir.empty() ? std::nullopt : std::optional<Path>(dir), pm_sampling,
                        {.arguments = {OwnProgram(), "doctor", "--start-cuda"}});
    Write(json ? ToText(DiagnosisToJson(diagnosis)) : DiagnosisToText(diagnosis));
  }
};

}  // namespace

void AddDoctor(Command root) {
  root.Add<Doctor>("doctor", "Say what of live profiling works here, and how to mend the rest");
}

}  // namespace penrose::cli
