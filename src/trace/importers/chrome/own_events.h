#pragma once

#include "trace/importers/common/intake.h"

namespace penrose::trace {

// Takes an event whose category starts with kOwnCategory, given its JSON and its start.
void ReadOwnEvent(std::string_view category, std::string_view text, std::optional<int64_t> start_ns,
                  Intake& intake);

}  // namespace penrose::trace
