#pragma once

#include "trace/importers/common/intake.h"

namespace penrose::trace {

// Passes on what PyTorch says of a collective in the arguments of `event`, if anything: since 2.2
// on its kernel, and before that on a range such as "nccl:all_reduce" if shapes were recorded.
void ReadExchange(std::string_view event, Intake& intake);

}  // namespace penrose::trace
