#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "trace/timeline/record.h"

// Cuts a run into steps, such as the iterations of training, by the host's ranges that mark them.
namespace penrose::timeline {

// Steps are held in memory, so a trace with more marks than this is taken to have none.
constexpr int64_t kMostSteps = 100'000;

// How well ranges of a label mark steps; later is better.
enum class StepEvidence : uint8_t {
  kNone,
  // Once in each step, at its start or at its end.
  kOpensStep,
  kClosesStep,
  // The step itself, by the user's name for it or the profiler's.
  kNamedStep,
  kProfilerStep,
};
inline bool IsProfilerStep(std::string_view name) { return name.starts_with("ProfilerStep"); }
// Takes a label of LabelOf().
StepEvidence StepEvidenceOf(std::string_view label);

struct Step {
  bool operator==(const Step&) const = default;

  uint32_t process;
  int64_t start_ns;
  int64_t end_ns;
};

// `marks` are ranges of one label, in any order. A process's steps are those of its thread with the
// most marks. The result is ordered by process and time, and a process's steps do not overlap.
std::vector<Step> FindSteps(std::vector<Record> marks, StepEvidence evidence,
                            std::span<const uint32_t> process_of_lane);

// Those of one process, from a result of FindSteps().
std::span<const Step> StepsOf(std::span<const Step> steps, uint32_t process);
bool IsInStep(std::span<const Step> steps, uint32_t process, int64_t time_ns);

}  // namespace penrose::timeline
