#pragma once

#include "analyze/collectives/waits.h"
#include "analyze/gathering.h"
#include "analyze/memory_use.h"
#include "analyze/missing_work.h"
#include "analyze/operators/attribution.h"
#include "analyze/path/critical_path.h"
#include "analyze/selection.h"
#include "analyze/survey.h"
#include "analyze/sweep_result.h"

namespace penrose::analyze {

// The reason under which work is skipped that only the whole trace shows to be wrong.
constexpr std::string_view kSetAside = "its times contradict the rest of the trace";

// All that is known of some traces.
struct Analysis {
  std::unique_ptr<Gathered> gathered;
  Model model;
  std::vector<Baseline> baselines;
  Steps steps;
  MissingWorks missing_work;
  // The marks of steps that are left out, because an edge of the recording cuts them.
  std::vector<timeline::StepMark> cut_steps;
  Attribution attribution;
  SweepResult sweep;
  Collectives collectives;
  // By device.
  std::vector<Lateness> lateness;
  std::vector<UnusualCollectives> unusual_collectives;
  // By a collective's position, for those with the worst waits: what kept the last GPU.
  std::map<size_t, PathTime> late_paths;
  // By process: what to add to its times to put all ranks on one clock.
  std::vector<int64_t> clock_offsets_ns;
  std::optional<CriticalPath> critical_path;
  std::optional<MemoryUse> memory;
  Selection selection;
  // By source. Work that was set aside instead is among its file's skipped records.
  std::map<int64_t, int64_t> shortened_kernels;
};

// Runs at the root once the analysis is complete, while the other ranks still have their events.
using UseEvents = std::function<void(const Analysis&, const LoadExcerpt&)>;

// Reads the traces in shards, spools their events, and sweeps those in slices of time. Only the
// root gets the result.
std::optional<Analysis> Analyze(const std::vector<std::string>& arguments, const Options& options,
                                Team& team, const Selection& selection = {},
                                const UseEvents& use_events = nullptr);

}  // namespace penrose::analyze
