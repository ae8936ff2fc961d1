#pragma once

#include <functional>

#include "trace/input.h"
#include "trace/intake.h"

namespace penrose::trace {

// Each callback gets the text of one complete value, which may still need MendJsonValue().
struct TraceEventHandlers {
  std::function<void(std::string_view event)> on_event;
  // For the document's members other than traceEvents.
  std::function<void(std::string_view key, std::string_view value)> on_member;
};

// Whether the content starts like a JSON object, or an array of objects.
bool LooksLikeJson(std::string_view head);

// Cuts a document in the Trace Event Format, {"traceEvents": [...]} or just [...], into its
// events, holding one at a time. After a damaged event it finds the next, and counts the loss.
// Fails if the document has no list of events.
void SplitTraceEvents(Input& input, Intake& intake, const TraceEventHandlers& handlers);

}  // namespace penrose::trace
