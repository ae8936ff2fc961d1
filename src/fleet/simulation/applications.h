#pragma once

#include "fleet/simulation/run.h"
#include "fleet/simulation/scenario.h"

namespace penrose::simulation {

// An application on a GPU model, from one of its recordings. All are positions.
struct Build {
  size_t application = 0;
  size_t model = 0;
  size_t recording = 0;

  auto operator<=>(const Build&) const = default;
};

// What a fleet runs. Programs that the fingerprint groups are recordings of one original. The first
// applications are the originals, and the rest synthetic variations of them in turn. Immutable.
class Applications {
 public:
  // `scenario` must outlive it.
  Applications(std::vector<Program> programs, const Scenario& scenario);

  size_t size() const { return scenario_->applications; }
  size_t originals() const { return std::min(originals_.size(), size()); }

  size_t unused_originals() const { return originals_.size() - originals(); }

  // Of its original's first recording.
  const std::string& NameOf(size_t application) const {
    return OriginalOf(application).recordings.front().name;
  }

  // The first recording is the one for a catalog; a job runs any.
  Build BuildOf(size_t application, size_t model, uint64_t job) const;
  // Without a job, free of the differences between runs.
  Run RunOf(const Build& build, std::optional<uint64_t> job = std::nullopt) const;

  // The tokens of the kernels that all of the application's recordings have, as recorded. Sorted.
  const std::vector<uint64_t>& KernelsOf(size_t application) const {
    return OriginalOf(application).kernels;
  }

 private:
  struct Original {
    std::vector<Program> recordings;
    std::vector<uint64_t> kernels;
    uint64_t most_launched = 0;
  };

  const Original& OriginalOf(size_t application) const {
    return originals_[application % originals_.size()];
  }
  Run::Change ChangeOf(const Program::Kernel& kernel, const Build& build,
                       std::optional<uint64_t> job) const;

  const Scenario* scenario_;
  std::vector<Original> originals_;
};

}  // namespace penrose::simulation
