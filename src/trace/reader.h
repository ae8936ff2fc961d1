#pragma once

#include "base/files.h"
#include "trace/intake.h"

namespace penrose::trace {

// Recognises the file's format by its content and streams its events to `sink`. Fails, naming
// the file and the cause, if it is missing, empty, unreadable or of another kind.
ReadOutcome ReadTrace(const Path& path, EventSink& sink);

}  // namespace penrose::trace
