#pragma once

#include "analyze/analysis.h"
#include "analyze/report/figures.h"

// The critical path. Each of its lists adds up to its duration, and has the most time first.
namespace penrose::analyze {

// Only the members that its list goes by are set.
struct PathRow {
  std::string cause;
  std::string name;
  int64_t rank = 0;
  int64_t time_ns = 0;
  OptionalNumber share;
};

struct PathSummary {
  // "step 7", or "the whole trace".
  std::string Subject() const;

  // Where it ends.
  std::string file;
  int64_t rank = 0;
  std::optional<int64_t> step;
  // On that file's clock.
  int64_t start_ns = 0;
  int64_t duration_ns = 0;
  std::vector<PathRow> by_cause;
  // By operator and cause.
  std::vector<PathRow> by_operator;
  std::vector<PathRow> by_rank;
};
// Empty if there is no path, or the trace lacks work that may be on it.
std::optional<PathSummary> PathSummaryOf(const Analysis& analysis);
Table<PathSummary> PathSummaryTable();
Table<PathRow> PathCauseTable(const PathSummary& path);
Table<PathRow> PathOperatorTable();
Table<PathRow> PathRankTable();

}  // namespace penrose::analyze
