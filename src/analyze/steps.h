#pragma once

#include "analyze/model.h"
#include "analyze/slices.h"

// Steps as the GPU ran them. The host's marks only say which launches belong to a step, since a
// host may be several steps ahead of its GPU.
namespace penrose::analyze {

// A step runs from when the host has begun it and the GPU is done with what came before, until both
// are done with it. Its *lead* is the time before its first work, and its *tail* that after its
// last. The first step has no lead and the last no tail, as a GPU's span has none.
struct Step : timeline::StepMark {
  int64_t duration_ns() const { return gpu.length_ns(); }
  int64_t lead_ns() const { return core.first_ns - gpu.first_ns; }
  int64_t tail_ns() const { return gpu.last_ns - core.last_ns; }

  WorkSum work;
  Extent gpu;
  // `gpu` without lead and tail.
  Extent core;
  bool has_lead = true;
  bool has_tail = true;
};

struct Steps {
  // By process and time. Those of one process do not overlap.
  std::vector<Step> all;
  // By group: the work that was launched within steps.
  std::map<uint32_t, WorkSum> by_group;
  // Those that were launched before the first step.
  int64_t earlier_kernels = 0;
  // By stream: the starts of the work of the selected steps.
  std::map<uint32_t, Extent> selected_starts;
};

// The first and last of some step numbers.
struct StepRange {
  bool Holds(int64_t number) const { return number >= first && number <= last; }

  int64_t first = INT64_MIN;
  int64_t last = INT64_MAX;
};

// Marks before the first that launched any work, and after the last, are no steps. All ranks get
// the result.
Steps TimeSteps(const Model& model, std::span<const timeline::StepMark> marks, StepRange selected,
                const timeline::Spool& spool, std::span<const Slice> slices, size_t threads,
                Team& team);

// Of one process's steps, the one of median length. The first and the last lack their edges, so
// others go before them.
const Step& TypicalStep(std::span<const Step> steps);

// Whether one of the steps launched it, or ran it if its launch does not tell.
bool IsOfAStep(const Model& model, std::span<const Step> steps, const Record& work,
               const std::optional<timeline::Launch>& launch);

// Whether the mark is the profiler's summary of a GPU's work, and says nothing of the host.
bool IsMarkedOnGpu(const Model& model, const timeline::StepMark& mark);

}  // namespace penrose::analyze
