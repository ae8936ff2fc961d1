#pragma once

#include "analyze/page/common_clock.h"

// Which events a page holds: all of a small trace, and of a large one those around some moments.
namespace penrose::analyze {

// An event takes about 20 bytes of the page.
constexpr int64_t kMostEmbeddedEvents = 150'000;

struct MomentsToEmbed {
  std::vector<Moment> anomalies;
  std::vector<Moment> findings;
  std::optional<Moment> typical;
};

// Of one process.
struct EmbeddedEvents {
  // The times of which all events are here: in order, apart, and on the common clock.
  std::vector<Extent> stretches;
  ProcessExcerpt events;
};

// By process. Each moment is embedded for its own process, and for as many others as there is room
// for. Of one that has too many events, the beginning and the end are.
std::vector<EmbeddedEvents> EmbedEvents(const Model& model, const CommonClock& clock,
                                        const LoadExcerpt& load, const MomentsToEmbed& moments,
                                        int64_t most_events = kMostEmbeddedEvents);

}  // namespace penrose::analyze
