#pragma once

#include <string>

// What the names of the host's ranges and calls mean.
namespace penrose::analyze {

// The name without what changes from one occurrence to the next: "ProfilerStep#12" gives
// "ProfilerStep#N", and "aten::mm, op_id = 7" gives "aten::mm".
std::string LabelOf(std::string_view name);

// Whether a call of this name puts work on a GPU.
bool IsLaunchCall(std::string_view name);

bool IsDataLoader(std::string_view label);

// How well ranges of a label serve to cut a run into steps; later is better.
enum class StepEvidence : uint8_t {
  kNone,
  // Once in each step, at its start or at its end.
  kOpensStep,
  kClosesStep,
  // The step itself, by the user's name for it or the profiler's.
  kNamedStep,
  kProfilerStep,
};
StepEvidence StepEvidenceOf(std::string_view label);

}  // namespace penrose::analyze
