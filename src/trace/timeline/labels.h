#pragma once

#include <string>

// What the names of the host's ranges and calls mean.
namespace penrose::timeline {

// The name without what changes from one occurrence to the next: "ProfilerStep#12" gives
// "ProfilerStep#N", and "aten::mm, op_id = 7" gives "aten::mm".
std::string LabelOf(std::string_view name);

// Whether a call of this name puts work on a GPU.
bool IsLaunchCall(std::string_view name);

bool IsDataLoader(std::string_view label);

}  // namespace penrose::timeline
