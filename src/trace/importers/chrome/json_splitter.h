#pragma once

#include <functional>

#include "trace/importers/common/input.h"
#include "trace/importers/common/intake.h"

namespace penrose::trace {

struct TraceEventHandlers {
  // Gets what should be many events, with commas between them. If it declines them, they come
  // again one at a time.
  std::function<bool(std::string_view events)> on_events;
  // These two get one complete value, which may still need RepairJsonValue().
  std::function<void(std::string_view event)> on_event;
  // For the document's members other than traceEvents.
  std::function<void(std::string_view key, std::string_view value)> on_member;
};

// Whether the content starts like a JSON object, or an array of objects.
bool LooksLikeJson(std::string_view head);

// Cuts a document in the Trace Event Format, {"traceEvents": [...]} or just [...], into its
// events, or those of the intake's piece. After a damaged event it finds the next, and counts the
// loss. Fails if the document has no list of events.
void SplitTraceEvents(Input& input, Intake& intake, const TraceEventHandlers& handlers);

}  // namespace penrose::trace
