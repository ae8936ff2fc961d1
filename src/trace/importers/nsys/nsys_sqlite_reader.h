#pragma once

#include "common/base/files.h"
#include "trace/importers/common/intake.h"

// The database of `nsys export --type sqlite`.
namespace penrose::trace {

void ReadNsysSqlite(const Path& path, Intake& intake);

// Pieces of about so many rows, table by table. Empty if the database does not lend itself to that.
std::vector<Piece> CutNsysSqlite(const Path& path, int64_t rows);

}  // namespace penrose::trace
