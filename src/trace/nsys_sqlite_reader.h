#pragma once

#include "base/files.h"
#include "trace/intake.h"

namespace penrose::trace {

// Reads the database of `nsys export --type sqlite`, up to major schema version 3.
void ReadNsysSqlite(const Path& path, Intake& intake);

}  // namespace penrose::trace
