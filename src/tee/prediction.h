#pragma once

#include "tee/preset.h"
#include "tee/run_summary.h"
#include "tee/split.h"

namespace penrose::tee {

// The name of the built-in preset that suits the trace's GPU and its use of several.
std::string PresetFor(const Workload& workload);

// Why no prediction can be made; empty if one can.
std::string WhyUnpredictable(const Workload& workload);

struct Advice {
  Part part = kCopies;
  // If it were followed all the way; empty if that is not known.
  std::optional<int64_t> saves_ns;
  std::string text;
};

// A run with confidential mode on, as predicted.
struct Estimate {
  Totals totals;
  Split parts;
  // The ends of its range.
  Totals low;
  Totals high;
};

// The result of `tee predict`.
struct Prediction {
  RunSummary off;
  Preset preset;
  // Empty if none can be made, for which `reason` is then the reason.
  std::optional<Estimate> on;
  std::string reason;
  std::vector<Advice> advice;
  std::vector<std::string> caveats;
  std::vector<std::string> warnings;
};

Prediction Predict(const Workload& workload, const Preset& preset);

}  // namespace penrose::tee
