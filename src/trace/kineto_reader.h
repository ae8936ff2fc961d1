#pragma once

#include "trace/input.h"
#include "trace/intake.h"

namespace penrose::trace {

// Reads the Chrome trace that the PyTorch profiler (Kineto) exports, for NVIDIA and AMD GPUs.
void ReadKineto(Input& input, Intake& intake);

}  // namespace penrose::trace
