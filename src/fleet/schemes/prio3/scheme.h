#pragma once

#include "fleet/schemes/scheme.h"
#include "fleet/vdaf/histograms.h"

namespace penrose::schemes::prio3 {

// Prio3 over vdaf::BoundedHistograms. A report is rounded to fifteenths, and proves that it moves
// each histogram by one mass at most. The public key is the collector's, for HPKE.
const SchemeType& Type();

constexpr int64_t kSteps = vdaf::BoundedHistograms::kMass;

// A released share counts each step as this much, and then has the noise added. The steps of one
// report so make no more than the mass that the noise is sized for.
inline int64_t StepOf(const profile::Layout& layout) { return layout.mass() / kSteps; }

// HPKE's `info` for a released share.
constexpr std::string_view kReleasedShareInfo = "penrose-aggregate-share";

}  // namespace penrose::schemes::prio3
