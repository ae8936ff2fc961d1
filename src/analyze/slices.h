#pragma once

#include "analyze/team.h"
#include "trace/timeline/spool.h"

namespace penrose::analyze {

// A stretch of one source's time, with few enough records to hold.
struct Slice {
  int64_t source;
  timeline::TimeRange time;
  // Covers the ids of its work, and so tells which launch calls it may need.
  timeline::CorrelationRange correlations;
};

// The slices of all ranks' records, by source and time. They depend only on the runs, and not on
// which rank has them.
std::vector<Slice> PlanSlices(const timeline::Spool& spool, size_t slice_records, Team& team);

std::span<const Slice> ShareOf(std::span<const Slice> slices, size_t rank, size_t ranks);

// Gives each rank's spool the records of its share, one run at a time.
void DeliverShares(std::span<const Slice> slices, timeline::Spool& spool, Team& team);

}  // namespace penrose::analyze
