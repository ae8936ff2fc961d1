#pragma once

namespace penrose::probe {

// Returns a handle for dlsym(), or null. Two copies of CUPTI in one process fight, so a copy that
// the program has loaded or linked in comes first. Then come $PENROSE_CUPTI, the copy that was
// installed with the program's CUDA runtime, and the machine's.
//
// Never close the handle: some versions crash if they are unloaded.
void* OpenCupti();

}  // namespace penrose::probe
