#pragma once

#include "analyze/collectives/collectives.h"
#include "analyze/path/excerpt.h"
#include "analyze/steps.h"

// A critical path is found backwards: from an end to whatever that waited for last, and so on.
namespace penrose::analyze {

enum class PathCause : uint8_t {
  kCompute,
  // A collective, from when its last GPU arrived.
  kCommunication,
  kCopy,
  // From the end of one work to the start of another that was waiting for it.
  kBetweenKernels,
  // From the start of a call to that of its work, on a GPU that was waiting for it.
  kLaunch,
  kHost,
  // Before work whose launch is not recorded.
  kUnknown,
};
std::string_view NameOf(PathCause cause);

// A stretch of a path with one cause, on its process's clock.
struct PathSegment {
  uint32_t process = 0;
  PathCause cause = PathCause::kUnknown;
  Extent time;
};

struct PathTime {
  std::map<PathCause, int64_t> ByCause() const;

  // By cause and the operator's scope.
  std::map<std::pair<PathCause, uint32_t>, int64_t> by_operator;
  // The host's part, by label.
  std::map<uint32_t, Wide> host_ranges;
  std::map<uint32_t, int64_t> by_process;
  // The last comes first. Only a path through a step or a trace has them.
  std::vector<PathSegment> segments;
  // Whether its unknown part is from before the process's first event.
  bool precedes_recording = false;
};

struct CriticalPath {
  // Where it ends.
  uint32_t process = 0;
  // Empty if it is through the whole trace.
  std::optional<int64_t> step;
  Extent time;
  PathTime parts;
};

// That of a typical step of the slowest process, or of its whole trace if that has no steps. Empty
// if there is no timeline, or too much of it.
std::optional<CriticalPath> FindCriticalPath(const Model& model, std::span<const Step> steps,
                                             const Collectives& collectives,
                                             const LoadExcerpt& load);

// What the last GPU to arrive was busy with while the others waited. Empty if that was too much.
std::optional<PathTime> PathToArrival(const Model& model, const Collectives& collectives,
                                      const Collective& collective, const LoadExcerpt& load);

}  // namespace penrose::analyze
