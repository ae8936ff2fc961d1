#pragma once

#include "analyze/page/embedded_events.h"

namespace penrose::analyze {

// The `Timeline` of web/analyze/types.d.ts. It has a track for each of the model's devices.
Json TimelineData(const Analysis& analysis, const CommonClock& clock,
                  const std::vector<EmbeddedEvents>& embedded);

}  // namespace penrose::analyze
