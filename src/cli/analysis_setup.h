#pragma once

#include "analysis/options.h"
#include "analysis/team.h"
#include "cli/command.h"

namespace penrose::cli {

// The options that analyze and diff share.
class AnalysisSetup {
 public:
  // `team` is null in the main program.
  explicit AnalysisSetup(analysis::Team* team) : team_(team) {}

  void Declare(Command command);

  // In the main program under mpirun, this hands over to the program with MPI and does not return.
  // Null for a rank that has nothing to do.
  analysis::Team* JoinTeam();
  analysis::Options ToOptions() const;

 private:
  analysis::Team* team_;
  analysis::LoneTeam alone_;
  std::optional<int64_t> threads_;
  std::string scratch_;
  bool no_mpi_ = false;
};

// Both are defined in the file of their name.
void AddAnalyze(Command root, analysis::Team* team);
void AddDiff(Command root, analysis::Team* team);

}  // namespace penrose::cli
