#pragma once

#include "analyze/operators/launch_times.h"
#include "analyze/steps.h"

// The GPUs' work by what the program launched it for.
namespace penrose::analyze {

// Kernels, and the copies and memsets beside them.
struct LaunchedTime {
  void Add(const Model::Group& group, int64_t works, Wide time_ns);
  void Merge(const LaunchedTime& other);

  Wide kernel_ns = 0;
  Wide copy_ns = 0;
  int64_t kernels = 0;
};

// One group's work in the operators of one scope.
struct OperatorWork {
  void Merge(const OperatorWork& other);
  template <typename Archive>
  void serialize(Archive& archive) {
    archive(durations, longest, in_steps_ns, calls);
  }

  Distribution durations;
  LongestWork longest;
  Wide in_steps_ns = 0;
  // An operator's call that launched kernels counts once, with the first of their groups.
  int64_t calls = 0;
};

// The launches of one CUDA graph that were in no operator.
struct GraphWork {
  // Few sources name graphs, so a graph is known by its kernels: their number, and a hash of them.
  using Key = std::pair<int64_t, uint64_t>;
  void Merge(const GraphWork& other);

  LaunchedTime time;
  int64_t calls = 0;
};

struct Attribution {
  void Merge(const Attribution& other);
  template <typename Archive>
  void serialize(Archive& archive) {
    archive(operators, graphs, modules, ranges);
  }

  // By scope and group. Work in no operator is left out.
  std::map<std::pair<uint32_t, uint32_t>, OperatorWork> operators;
  std::map<GraphWork::Key, GraphWork> graphs;
  // By scope, and by label. They include what is nested in them.
  std::map<uint32_t, LaunchedTime> modules;
  std::map<uint32_t, LaunchedTime> ranges;
};

// The spool must hold all that this rank's share needs. All ranks get the result.
Attribution AttributeWork(const Model& model, std::span<const Step> steps,
                          const timeline::Spool& spool, std::span<const Slice> slices,
                          const LaunchTimes& launch_times, size_t threads, Team& team);

}  // namespace penrose::analyze
