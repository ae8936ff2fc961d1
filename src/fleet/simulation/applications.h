#pragma once

#include "fleet/simulation/replay.h"
#include "fleet/simulation/scenario.h"

namespace penrose::simulation {

// Says which program a job replays: an application, on a GPU model, from one of the application's
// recordings. All three are indexes.
struct ProgramKey {
  size_t application = 0;
  size_t model = 0;
  size_t recording = 0;

  auto operator<=>(const ProgramKey&) const = default;
};

// The applications that a simulated fleet runs. Programs with matching fingerprints count as
// recordings of one original application. The originals come first; each further application is a
// synthetic variation of one of them, in rotation. Immutable.
class Applications {
 public:
  // `scenario` must outlive it.
  Applications(std::vector<Program> programs, const Scenario& scenario);

  size_t size() const { return scenario_->applications; }
  size_t originals() const { return std::min(originals_.size(), size()); }

  size_t unused_originals() const { return originals_.size() - originals(); }

  // The name of its original's first recording.
  const std::string& NameOf(size_t application) const {
    return OriginalOf(application).recordings.front().name;
  }

  size_t RecordingsOf(size_t application) const {
    return OriginalOf(application).recordings.size();
  }

  // A factor on the length of its jobs.
  double JobLengthOf(size_t application) const;

  // Picks one of the application's recordings for the job.
  ProgramKey KeyOf(size_t application, size_t model, uint64_t job) const;
  // A job adds the random differences between runs, in speed and in autotuning.
  Replay ReplayOf(const ProgramKey& key, std::optional<uint64_t> job = std::nullopt) const;

  // The sorted tokens of the kernels that occur in every recording of the application's original.
  const std::vector<uint64_t>& KernelsOf(size_t application) const {
    return OriginalOf(application).kernels;
  }

 private:
  struct Original {
    std::vector<Program> recordings;
    std::vector<uint64_t> kernels;
    // An operation, as in Program::Kernel.
    uint64_t most_launched = 0;
  };

  const Original& OriginalOf(size_t application) const {
    return originals_[application % originals_.size()];
  }
  Replay::KernelChange ChangeOf(const Program::Kernel& kernel, const ProgramKey& key,
                                std::optional<uint64_t> job) const;

  const Scenario* scenario_;
  std::vector<Original> originals_;
};

}  // namespace penrose::simulation
