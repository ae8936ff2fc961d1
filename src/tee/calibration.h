#pragma once

#include <span>

#include "tee/leave_one_out.h"
#include "tee/preset.h"
#include "tee/samples.h"

namespace penrose::tee {

struct UnfitPair {
  std::string off;
  std::string on;
  std::string reason;
};

// The result of `tee calibrate`.
struct Calibration {
  Preset preset;
  // For a fit to two pairs or more.
  std::optional<CrossValidation> leave_one_out;
  std::vector<UnfitPair> left_out;
};

// Why nothing can be learnt from the pair; empty if something can.
std::string WhyUnfit(const Pair& pair);

// `base` with each figure that the pairs bear on fitted to them. All pairs weigh the same.
Preset FitToPairs(std::span<const Pair> pairs, const Preset& base);

// The same for some of their samples. `source` names those in the preset.
Preset FitToSamples(Samples samples, const Preset& base, std::string_view source);

}  // namespace penrose::tee
