#pragma once

#include "tee/pair.h"
#include "tee/run_summary.h"
#include "tee/split.h"

namespace penrose::tee {

// The copies of one direction that both runs have.
struct MatchedCopies {
  Work direction = Work::kToDevice;
  int64_t copies = 0;
  // Only by the run with confidential mode on.
  int64_t recorded_as_managed = 0;
  int64_t bytes = 0;
  int64_t off_ns = 0;
  int64_t on_ns = 0;
};

struct MatchCounts {
  int64_t matched = 0;
  int64_t only_off = 0;
  int64_t only_on = 0;
};

// The result of `tee compare`.
struct Comparison {
  RunSummary off;
  RunSummary on;
  Slowdown slowdown;
  Split parts;
  std::vector<MatchedCopies> matched_copies;
  MatchCounts operations;
  std::vector<std::string> warnings;
};

Comparison Compare(const Pair& pair);

}  // namespace penrose::tee
