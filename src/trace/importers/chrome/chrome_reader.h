#pragma once

#include "trace/importers/common/input.h"
#include "trace/importers/common/intake.h"

namespace penrose::trace {

// Reads the Chrome trace that the PyTorch profiler exports, for NVIDIA and AMD GPUs, or that of
// TensorFlow and JAX. Returns which it was: "kineto" or "xla".
std::string_view ReadChromeTrace(Input& input, Intake& intake);

}  // namespace penrose::trace
