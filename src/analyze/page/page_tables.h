#pragma once

#include "analyze/page/moment_finder.h"

namespace penrose::analyze {

// Each table's data, by the name that web/analyze/views.js knows it by. Where its rows can be seen
// on the timeline, it has the column "moment", and a `link_title` for it.
Json PageTables(const Report& report, const Analysis& analysis, const MomentFinder& moments,
                const CommonClock& clock);

}  // namespace penrose::analyze
