#pragma once

#include "analyze/spool.h"
#include "analyze/team.h"

namespace penrose::analyze {

// A stretch of one source's time, with few enough records to hold.
struct Slice {
  Window WindowOf(Record::Kind kind) const { return kind == Record::kLaunch ? launches : window; }

  int64_t source;
  Window window;
  // Wider, since a launch comes before its kernel, or after it where clocks disagree.
  Window launches;
};

// The slices of all ranks' records, by source and time. They depend only on the runs, and not on
// which rank has them.
std::vector<Slice> PlanSlices(const Spool& spool, size_t slice_records, Team& team);

std::span<const Slice> ShareOf(std::span<const Slice> slices, size_t rank, size_t ranks);

// Gives each rank's spool the records of its share, one run at a time.
void DeliverShares(std::span<const Slice> slices, Spool& spool, Team& team);

}  // namespace penrose::analyze
