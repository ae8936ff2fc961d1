#pragma once

#include "tee/preset.h"
#include "tee/split.h"

namespace penrose::tee {

// Whether a copy to or from the host holds up the thread that launches, as it does unless a
// program gives its copies a thread of their own.
enum class Copying : uint8_t { kHoldsHost, kInBackground };

// The run as it would go with the preset's costs. Each device is replayed alone, with a host that
// falls behind as its calls get dearer and catches up where it used to wait. A preset without costs
// changes nothing.
SecureRun Replay(const Workload& off, const Preset& preset);

// Only the totals of such a run, which is quicker.
Totals ReplayTotals(std::span<const Operations> devices, const Preset& preset,
                    Copying copying = Copying::kHoldsHost);

}  // namespace penrose::tee
